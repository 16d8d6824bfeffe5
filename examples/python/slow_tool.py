"""A LangChain agent that knows nothing of the cache, and still runs its slow tool only once."""

import time

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


@tool
def get_weather(city: str) -> str:
    """Get the weather."""
    print("Running the slow tool")
    time.sleep(2)
    return f"Sunny in {city}."


agent = create_agent(ChatOpenAI(model="auto"), tools=[get_weather])
for question in ("What is the weather in Paris?", "Is it picnic weather in Paris?"):
    conversation = agent.invoke({"messages": [{"role": "user", "content": question}]})
    print(conversation["messages"][-1].text)
