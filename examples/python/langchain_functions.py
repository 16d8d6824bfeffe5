"""LangChain's classic agent, which sends the legacy `functions` and `function_call`."""

from langchain_classic.agents import AgentExecutor, create_openai_functions_agent
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


@tool
def get_weather(city: str) -> str:
    """Get the weather."""
    return f"Sunny in {city}."


prompt = ChatPromptTemplate.from_messages(
    [("system", "Be brief."), ("human", "{input}"), ("placeholder", "{agent_scratchpad}")]
)
agent = create_openai_functions_agent(ChatOpenAI(model="auto"), [get_weather], prompt)
executor = AgentExecutor(agent=agent, tools=[get_weather])
print(executor.invoke({"input": "What is the weather in Paris and Zürich?"})["output"])
