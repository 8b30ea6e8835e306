"""Python paveo's side of the benchmarks: `check POLICY LOG < request`, or `verify LOG`."""

import json
import sys

import paveo


def check(policy: str, log: str) -> None:
    request = json.load(sys.stdin)
    with (
        paveo.Paveo.from_file(policy, audit_path=log) as guard,
        guard.session(agent_id="default") as session,
    ):
        session.check_llm(request, shape="anthropic").release()


def verify(log: str) -> None:
    if not paveo.verify_chain(log).ok:
        sys.exit("the chain is broken")


if sys.argv[1] == "check":
    check(sys.argv[2], sys.argv[3])
else:
    verify(sys.argv[2])
