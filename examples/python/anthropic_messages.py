"""A streamed tool round with Anthropic's SDK."""

from anthropic import Anthropic, beta_tool


@beta_tool
def get_weather(city: str) -> str:
    """Get the weather."""
    return f"Sunny in {city}."


runner = Anthropic().beta.messages.tool_runner(
    model="auto",
    max_tokens=4096,
    tools=[get_weather],
    messages=[{"role": "user", "content": "What is the weather in Paris and Zürich?"}],
    stream=True,
)
print("".join(block.text for block in runner.until_done().content if block.type == "text"))
