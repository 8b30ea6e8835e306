"""Serves TensorZero's gateway with the given configuration, and prints its address."""

import signal
import sys
from typing import cast

from tensorzero.tensorzero import LocalHttpGateway, _start_http_gateway

gateway = _start_http_gateway(
    config_file=sys.argv[1],
    clickhouse_url=None,
    postgres_url=None,
    valkey_url=None,
    async_setup=False,
)
print(cast(LocalHttpGateway, gateway).base_url, flush=True)
signal.pause()
