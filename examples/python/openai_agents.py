"""An agent of the OpenAI Agents SDK, which speaks the Responses API."""

from agents import Agent, Runner, function_tool, set_tracing_disabled

# Traces would go to OpenAI, whatever the base URL.
set_tracing_disabled(True)


@function_tool
def get_weather(city: str) -> str:
    """Get the weather."""
    return f"Sunny in {city}."


agent = Agent(name="Forecaster", model="auto", instructions="Be brief.", tools=[get_weather])
print(Runner.run_sync(agent, "What is the weather in Paris and Zürich?").final_output)
