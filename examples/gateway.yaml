# The tools of slow_tool.py and mcp_tool.py. For real answers, put in a provider and a model of your own.

providers:
  - {name: demo, type: demo}
models:
  - {name: demo, provider: demo}
aliases:
  - {name: auto, to: demo}

tools:
  - name: get_weather # The client runs it; the gateway only caches it.
    cache: {ttl: 1h, scope: key} # The weather is the same whoever asks.

mcp_servers:
  - {name: example, command: [go, run, ./examples/mcp-server]}
