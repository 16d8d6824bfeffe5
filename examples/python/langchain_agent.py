"""LangChain's create_agent, with a Pydantic tool and structured output."""

from typing import Literal

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field


class Place(BaseModel):
    city: str = Field(min_length=1, description="The city's name.")
    country: str | None = None
    units: Literal["celsius", "fahrenheit"] = "celsius"


class Forecast(BaseModel):
    """The answer for the user."""

    summary: str
    umbrella: bool


@tool(args_schema=Place)
def get_weather(city: str, country: str | None = None, units: str = "celsius") -> str:
    """Get the weather."""
    return f"The forecast for {city} is sunny, in {units}."


agent = create_agent(ChatOpenAI(model="auto"), tools=[get_weather], response_format=Forecast)
question = {"role": "user", "content": "What is the weather in Paris and Zürich?"}
print(repr(agent.invoke({"messages": [question]})["structured_response"]))
