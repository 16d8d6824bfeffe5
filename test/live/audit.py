"""Compares the gateway's ledger with llama-server's own counters."""

import json
from typing import Any, NamedTuple

from servers import Servers, eventually, get


class Tokens(NamedTuple):
    prompt: int
    completion: int

    def __str__(self) -> str:
        return f"{self.prompt} prompt + {self.completion} completion tokens"


def expect(what: str, got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"{what}: got {got!r}, want {want!r}")


class Auditor:
    def __init__(self, servers: Servers) -> None:
        self.servers = servers
        self.total = self.read_counters()

    def check(self, request_id: str) -> Tokens:
        """Checks that a request was billed for all that was served since the last check."""
        before, self.total = self.total, self.read_counters()
        served = Tokens(
            self.total.prompt - before.prompt, self.total.completion - before.completion
        )
        record = self.read_record(request_id)
        billed = Tokens(record["prompt_tokens"], record["completion_tokens"])
        print(f"  llama-server  {served}")
        print(f"  ledger        {billed}, ${record['cost_usd']:.6f}, model {record['model']}")
        expect("billed tokens", billed, served)
        expect("estimated", record["estimated"], False)
        expect("key", record["key"], "live")
        # gateway.yaml charges $1 and $2 for a million prompt and completion tokens.
        expect("cost", record["cost_usd"], (served.prompt + 2 * served.completion) / 1e6)
        return served

    def read_counters(self) -> Tokens:
        lines = get(self.servers.llama_url + "/metrics").decode().splitlines()
        counters = dict(line.split() for line in lines if not line.startswith("#"))
        return Tokens(
            int(counters["llamacpp:prompt_tokens_total"]),
            int(counters["llamacpp:tokens_predicted_total"]),
        )

    def read_record(self, request_id: str) -> dict[str, Any]:
        url = f"{self.servers.gateway_url}/admin/requests/{request_id}"
        # A record reaches the database shortly after its reply ends.
        return dict(json.loads(eventually(lambda: get(url, self.servers.admin_key))))
