"""Python paveo's side of the benchmarks. The first argument names a function here."""

import json
import sys
import time

import paveo


def check(policy: str, log: str) -> None:
    request = json.load(sys.stdin)
    with (
        paveo.Paveo.from_file(policy, audit_path=log) as guard,
        guard.session(agent_id="default") as session,
    ):
        session.check_llm(request, shape="anthropic").release()


def pairs(policy: str, log: str, count: str) -> None:
    """Prints the seconds that a check and its record take."""
    request = json.load(sys.stdin)
    usage = {"input_tokens": 61, "cache_read_input_tokens": 130, "output_tokens": 212}
    with (
        paveo.Paveo.from_file(policy, audit_path=log) as guard,
        guard.session(agent_id="default") as session,
    ):
        start = time.perf_counter()
        for _ in range(int(count)):
            with session.check_llm(request, shape="anthropic") as call:
                call.record(usage)
        print((time.perf_counter() - start) / int(count), end="")


def verify(log: str) -> None:
    if not paveo.verify_chain(log).ok:
        sys.exit("the chain is broken")


globals()[sys.argv[1]](*sys.argv[2:])
