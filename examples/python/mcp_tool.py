"""One chat request, in which the gateway runs a tool of an MCP server."""

from openai import OpenAI

reply = OpenAI().chat.completions.create(
    model="auto",
    messages=[{"role": "user", "content": "Count the words in: to be or not to be"}],
    extra_body={"gateway": {"tools": ["count_words"]}},
)
print(reply.choices[0].message.content)
