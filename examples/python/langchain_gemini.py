"""LangChain's create_agent on ChatGoogleGenerativeAI, with a tool and structured output.

Arguments name the models.
"""

import sys

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_google_genai import ChatGoogleGenerativeAI
from pydantic import BaseModel


class Forecast(BaseModel):
    """The answer for the user."""

    summary: str
    umbrella: bool


@tool
def get_weather(city: str, country: str | None = None) -> str:
    """Get the weather."""
    return f"Sunny in {city}."


for model in sys.argv[1:] or ["auto"]:
    llm = ChatGoogleGenerativeAI(model=model)
    agent = create_agent(llm, tools=[get_weather], response_format=Forecast)
    question = {"role": "user", "content": "What is the weather in Paris and Zürich?"}
    print(repr(agent.invoke({"messages": [question]})["structured_response"]))
