"""A streamed tool round with OpenAI's SDK."""

import openai
from openai.types.chat import ChatCompletionMessageParam
from pydantic import BaseModel


class Place(BaseModel):
    city: str


client = openai.OpenAI()
tools = [openai.pydantic_function_tool(Place, name="get_weather", description="Get the weather.")]
messages: list[ChatCompletionMessageParam] = [
    {"role": "user", "content": "What is the weather in Paris and Zürich?"}
]

while True:
    with client.chat.completions.stream(model="auto", messages=messages, tools=tools) as stream:
        reply = stream.get_final_completion().choices[0].message
    if not reply.tool_calls:
        break
    messages.append(reply)  # type: ignore[arg-type]  # The SDK takes its own replies back.
    for call in reply.tool_calls:
        place = Place.model_validate_json(call.function.arguments)
        weather = f"Sunny in {place.city}."
        messages.append({"role": "tool", "tool_call_id": call.id, "content": weather})

print(reply.content)
