"""Real clients under `paveo run`."""

import json
from decimal import Decimal

import pytest
from clients import AGENTS, CODEX, SDKS
from genai_prices import Usage, calc_price
from mock_provider import ANSWER, CACHED, INPUT, OUTPUT

every_client = pytest.mark.parametrize(
    "client", SDKS + AGENTS, ids=lambda client: client.name
)

POLICY = """
version: 1
policy_id: test
budgets: [{id: wallet, period: total, limit_usd: 1}]
agents: [{id: default, models: {allow: ["*"]}}]
prices: {dollar-a-token: {input_per_mtok: 0, output_per_mtok: 1000000}}
"""


def list_price(call):
    usage = Usage(input_tokens=INPUT, cache_read_tokens=CACHED, output_tokens=OUTPUT)
    return calc_price(usage, call.model).total_price


def spend_everything(machine):
    (machine.state / "policy.yaml").write_text(POLICY)
    request = {
        "model": "dollar-a-token",
        "max_tokens": 1,
        "messages": [{"role": "user", "content": "Hello"}],
    }
    hold = machine.paveo("check", "--shape", "anthropic", stdin=json.dumps(request))
    usage = {"input_tokens": 1, "output_tokens": 1}
    settled = machine.paveo("settle", hold["reservation_id"], stdin=json.dumps(usage))
    assert Decimal(settled["remaining_usd"]) == 0


@every_client
def test_a_turn_with_a_tool_call_is_charged_exactly(machine, client):
    machine.mock.tool = client.shell("echo ran | tee marker")
    done = machine.run("paveo", "run", "--budget", "2", "--", *machine.install(client))

    assert done.returncode == 0
    assert ANSWER in done.stdout
    assert (machine.project / "marker").read_text() == "ran\n"
    calls = machine.mock.calls
    assert any(call.has_tool_result for call in calls)

    prices = sorted(map(list_price, calls))
    charges = [record["actual_cost_usd"] for record in machine.records("settle")]
    assert sorted(map(Decimal, charges)) == prices
    budgets = {
        budget["id"]: budget for budget in machine.paveo("status", "--json")["budgets"]
    }
    assert Decimal(budgets["machine"]["spent_usd"]) == sum(prices)
    assert Decimal(budgets["machine"]["held_usd"]) == 0
    assert not machine.records("deny")
    assert f"${sum(prices).normalize():f}" in done.stderr.splitlines()[-1]

    for call in calls:
        assert {machine.key, f"Bearer {machine.key}"} & set(call.headers.values())
    assert f"{client.key_variable}=" in machine.given()
    assert machine.key not in machine.given()


@every_client
def test_with_the_money_gone_a_client_says_why_and_stops(machine, client):
    spend_everything(machine)
    done = machine.run("paveo", "run", "--budget", "2", "--", *machine.install(client))

    assert done.returncode != 0
    assert not machine.mock.calls
    assert len(machine.records("deny")) == client.attempts
    # The last line is paveo's own.
    shown = done.stdout + "\n".join(done.stderr.splitlines()[:-1])
    assert "paveo grant wallet" in shown


@pytest.mark.parametrize("place", [1, 2, 99], ids=["first", "in-exec", "last"])
def test_codex_keeps_its_provider_and_the_users_own_overrides(machine, place):
    command = machine.install(CODEX)
    command[place:place] = ["-c", 'model="gpt-5.5"', "-c", 'web_search="disabled"']
    done = machine.run("paveo", "run", "--budget", "2", "--", *command)

    assert done.returncode == 0
    assert [call.model for call in machine.mock.calls] == ["gpt-5.5"]
    assert len(machine.records("settle")) == 1
