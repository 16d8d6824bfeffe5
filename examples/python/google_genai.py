"""Google's SDK, which runs the tool itself: whole, then streamed, then a count.

Arguments name the models.
"""

import sys

from google import genai
from google.genai import types


def get_weather(city: str) -> str:
    """Get the weather."""
    return f"Sunny in {city}."


QUESTION = "What is the weather in Paris and Zürich?"
client = genai.Client()
config = types.GenerateContentConfig(tools=[get_weather])

for model in sys.argv[1:] or ["auto"]:
    print(client.models.generate_content(model=model, contents=QUESTION, config=config).text)
    chunks = client.chats.create(model=model, config=config).send_message_stream(QUESTION)
    print("".join(chunk.text or "" for chunk in chunks))
    assert client.models.count_tokens(model=model, contents=QUESTION).total_tokens
    assert f"models/{model}" in [listed.name for listed in client.models.list()]
