"""LangChain's ChatOpenAI and ChatAnthropic, streaming a tool round from the same /v1 URL."""

from langchain_anthropic import ChatAnthropic
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


@tool
def get_weather(city: str) -> str:
    """Get the weather."""
    return f"Sunny in {city}."


for chat in (
    ChatOpenAI(model="auto", streaming=True),
    ChatAnthropic(model="auto", streaming=True),  # type: ignore[call-arg]  # mypy sees only aliases
):
    model = chat.bind_tools([get_weather])
    messages: list[BaseMessage] = [HumanMessage("What is the weather in Paris and Zürich?")]
    while (reply := model.invoke(messages)).tool_calls:
        messages += [reply, *(get_weather.invoke(call) for call in reply.tool_calls)]
    print(reply.text)
