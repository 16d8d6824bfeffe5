"""Serves TensorZero's gateway on the file "config", and writes its URL to the file "url"."""

import signal
from pathlib import Path

from tensorzero import _start_http_gateway


def main() -> None:
    gateway = _start_http_gateway(
        config_file="config",
        clickhouse_url=None,
        postgres_url=None,
        valkey_url=None,
        async_setup=False,
    )
    Path("url").write_text(gateway.base_url.removesuffix("/").removesuffix("/v1"))
    signal.pause()


if __name__ == "__main__":
    main()
