"""Starts llama-server, Redis and the gateway on loopback, and ends them afterwards."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.request import ProxyHandler, Request, build_opener

HERE = Path(__file__).parent
PATIENCE_SECONDS = 120

T = TypeVar("T")


@dataclass(frozen=True)
class Servers:
    llama_url: str
    redis_url: str
    gateway_url: str
    api_key: str
    admin_key: str


@contextmanager
def start(gateway: Path, model: Path) -> Iterator[Servers]:
    llama_port, redis_port, gateway_port = free_ports(3)
    servers = Servers(
        llama_url=f"http://127.0.0.1:{llama_port}",
        redis_url=f"redis://127.0.0.1:{redis_port}",
        gateway_url=f"http://127.0.0.1:{gateway_port}",
        api_key=secrets.token_hex(),
        admin_key=secrets.token_hex(),
    )
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        settings = {
            "LIVE_LISTEN": f"127.0.0.1:{gateway_port}",
            "LIVE_DATA_DIR": scratch,
            "LIVE_LLAMA_URL": servers.llama_url,
            "LIVE_REDIS_URL": servers.redis_url,
            "LIVE_API_KEY": servers.api_key,
            "LIVE_ADMIN_KEY": servers.admin_key,
        }
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(redis_port), "--save", ""]
        serve = [str(gateway.resolve()), "serve", "--config", str(HERE / "gateway.yaml")]
        run = partial(running, directory=scratch, settings=settings)
        llama = llama_command(model, llama_port)
        stack.enter_context(run(llama, lambda: get(servers.llama_url + "/health")))
        stack.enter_context(run(redis, lambda: connect(redis_port)))
        stack.enter_context(run(serve, lambda: get(servers.gateway_url + "/readyz")))
        yield servers


def llama_command(model: Path, port: int) -> list[str]:
    return [
        *("llama-server", "--model", str(model.resolve()), "--ctx-size", "2048"),
        *("--host", "127.0.0.1", "--port", str(port)),
        *("--jinja", "--chat-template-file", str(HERE / "chat_template.jinja")),
        # Its metrics leave out cached prompt tokens, and the ledger includes them.
        *("--metrics", "--no-cache-prompt", "--cache-ram", "0"),
        # Its threads spin on each other, which is far slower than one on a busy machine.
        *("--parallel", "1", "--threads", "1"),
    ]


@contextmanager
def running(
    command: Sequence[str], probe: Callable[[], object], directory: str, settings: dict[str, str]
) -> Iterator[None]:
    """Runs a server until the block ends, and shows the end of its log if the block fails."""
    name = Path(command[0]).name
    log = Path(directory, name + ".log")
    # A developer's own provider keys, proxies and telemetry settings stay out of the test.
    env = {"PATH": os.environ["PATH"], "HOME": directory, **settings}
    with log.open("w") as output:
        process = subprocess.Popen(command, cwd=directory, env=env, stdout=output, stderr=output)
    try:
        eventually(probe, while_true=lambda: process.poll() is None)
        yield
    except Exception:
        print(f"--- {name}", *log.read_text().splitlines()[-20:], sep="\n", file=sys.stderr)
        raise
    finally:
        process.kill()
        process.wait()


def eventually(probe: Callable[[], T], while_true: Callable[[], bool] = lambda: True) -> T:
    """Repeats a network call until it succeeds, or raises its last error."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return probe()
        except OSError:
            if time.monotonic() > deadline or not while_true():
                raise
            time.sleep(0.1)


def get(url: str, key: str = "") -> bytes:
    request = Request(url, headers={"Authorization": f"Bearer {key}"} if key else {})
    with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS) as response:
        return bytes(response.read())


def connect(port: int) -> None:
    socket.create_connection(("127.0.0.1", port)).close()


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in held]
