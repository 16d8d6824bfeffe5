"""An agent of Pydantic AI, whose tool loop ends in a structured answer."""

from pydantic import BaseModel
from pydantic_ai import Agent


class Forecast(BaseModel):
    """What to tell the user."""

    summary: str
    umbrella: bool


def get_weather(city: str) -> str:
    """Get the weather."""
    return f"Sunny in {city}."


agent = Agent("openai:auto", instructions="Be brief.", tools=[get_weather], output_type=Forecast)
print(repr(agent.run_sync("What is the weather in Paris and Zürich?").output))
