"""Drives a real model through the gateway with the official OpenAI SDK. See `make test-live`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import openai
from openai.lib.streaming.chat import ChatCompletionStreamState
from openai.types.chat import (
    ChatCompletion,
    ChatCompletionFunctionToolParam,
    ChatCompletionMessage,
    ChatCompletionMessageParam,
    ChatCompletionToolChoiceOptionParam,
)

from audit import Auditor, Tokens, expect
from model import REPOSITORY, cached_gguf
from servers import PATIENCE_SECONDS, Servers, start

MAX_TOKENS = 100
WEATHER_TOOL: ChatCompletionFunctionToolParam = {
    "type": "function",
    "function": {
        "name": "get_weather",
        "description": "Get the weather in a city.",
        "parameters": {
            "type": "object",
            "properties": {"city": {"type": "string"}},
            "required": ["city"],
        },
    },
}


class Session:
    """An SDK client whose every model call is audited."""

    def __init__(self, servers: Servers) -> None:
        self.servers = servers
        self.auditor = Auditor(servers)
        self.client = openai.OpenAI(
            base_url=servers.gateway_url + "/v1",
            api_key=servers.api_key,
            max_retries=0,
            timeout=PATIENCE_SECONDS,
            http_client=openai.DefaultHttpxClient(trust_env=False),
        )

    def stream(
        self,
        messages: list[ChatCompletionMessageParam],
        *,
        tool_choice: ChatCompletionToolChoiceOptionParam | openai.Omit = openai.omit,
        include_usage: bool = True,
    ) -> ChatCompletionMessage:
        stream = self.client.chat.completions.create(
            model="auto",
            messages=messages,
            tools=[WEATHER_TOOL] if tool_choice else openai.omit,
            tool_choice=tool_choice,
            temperature=0,
            max_tokens=MAX_TOKENS,
            stream=True,
            stream_options={"include_usage": True} if include_usage else openai.omit,
        )
        state = ChatCompletionStreamState()
        pieces = 0
        for chunk in stream:
            state.handle_chunk(chunk)
            pieces += any(part.delta.content or part.delta.tool_calls for part in chunk.choices)
        reply = state.get_final_completion()
        message, finish_reason = reply.choices[0].message, reply.choices[0].finish_reason
        calls = [f"{c.function.name}({c.function.arguments})" for c in message.tool_calls or []]
        print(f"  assistant     {message.content or ' '.join(calls)}  [{pieces} chunks]")

        served = self.auditor.check(stream.response.headers["x-request-id"])
        expect("the reply came in pieces", pieces > 1, True)
        expect("finish reason", finish_reason, "tool_calls" if calls else "stop")
        expect("usage in the stream", reported(reply), served if include_usage else None)
        return message

    def tool_cache(self, action: str, **body: object) -> object:
        return self.client.post(f"/tool_cache/get_weather/{action}", body=body, cast_to=object)


def reported(reply: ChatCompletion) -> Tokens | None:
    usage = reply.usage
    return Tokens(usage.prompt_tokens, usage.completion_tokens) if usage else None


def ask(title: str, question: str) -> list[ChatCompletionMessageParam]:
    print(f"\n{title}\n  user          {question}")
    return [{"role": "user", "content": question}]


def expect_mention(message: ChatCompletionMessage, fact: str) -> None:
    expect(f"the reply mentions {fact}", fact in (message.content or ""), True)


def streamed_reply(session: Session) -> None:
    messages = ask("A streamed reply", "What is the capital of France?")
    expect_mention(session.stream(messages), "Paris")


def stream_without_usage(session: Session) -> None:
    messages = ask("A stream that does not ask for usage", "What is the capital of Japan?")
    expect_mention(session.stream(messages, include_usage=False), "Tokyo")


def tool_round_trip(session: Session) -> None:
    messages = ask("A tool round trip", "What is the weather in Paris?")
    (call,) = session.stream(messages, tool_choice="required").tool_calls or []
    assert call.type == "function"
    name, arguments = call.function.name, call.function.arguments
    expect("tool call", (name, json.loads(arguments)), ("get_weather", {"city": "Paris"}))

    result = "It is 18 degrees and sunny in Paris."
    print(f"  tool          {result}")
    cache_in_redis(session, json.loads(arguments), result)
    messages += [
        {
            "role": "assistant",
            "tool_calls": [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": name, "arguments": arguments},
                }
            ],
        },
        {"role": "tool", "tool_call_id": call.id, "content": result},
    ]
    expect_mention(session.stream(messages, tool_choice="auto"), "18")


def cache_in_redis(session: Session, arguments: object, result: str) -> None:
    session.tool_cache("set", arguments=arguments, result=result)
    cached = session.tool_cache("get", arguments=arguments)
    expect("cached result", cached, {"hit": True, "result": result})
    scan = ["redis-cli", "-u", session.servers.redis_url, "--scan", "--pattern", "tool_cache:*"]
    expect("the result is in Redis", b"get_weather" in subprocess.check_output(scan), True)
    print("  tool cache    stored in Redis and read back")


def main() -> None:
    model = cached_gguf(Path(os.environ["DROVER_CACHE"]))
    with start(Path(sys.argv[1]), model) as servers:
        print(f"openai {openai.__version__} -> gateway (auto) -> llama-server ({REPOSITORY})")
        session = Session(servers)
        streamed_reply(session)
        stream_without_usage(session)
        tool_round_trip(session)
        print(f"\nPASS: the ledger equals llama-server's own count, {session.auditor.total}")


if __name__ == "__main__":
    main()
