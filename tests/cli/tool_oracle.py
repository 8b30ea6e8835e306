"""Prints, a line each, a policy with generated tool calls and Python paveo's verdicts on them."""

import json
import random
import sys
from pathlib import Path

import paveo

rng = random.Random(20)
TOOLS = ["find", "refund", "send", "erase"]
NAMES = ["a", "b", "c"]
PATTERNS = [
    r"O-\d+", r"^x$", r"x$", r"x\Z", r"\bx\b", r"a{,2}", r"a{2}", r"x{", r"{a}", r"a{}", r"[]x]+",
    r"[^]x]", r"[a-c-x]+", r"[[x]+", r"[a&&b]+", r"[+--]", r"[\x41-\x43~]+", r"\<x\>", r"x\s", r"\S+",
    r"[\s\d]+", r"a|x", r"(?:ab)?x", r".*", r"é", r"\é", r"\ x", r"[$]", r"\$x", r"\w+", r"[^\n]{0,3}x",
]  # fmt: skip
TEXTS = [
    "", "x", "X", "x\n", "x ", " x", "x\x1c", "a", "aa", "aaa", "abx", "O-1", "O-١", "x{", "{a}", "a{}",
    "]", "[", "-", ",", "&", "B~", "<x>", "É", "é", "$", "$x", "5", "5.", ".5", "+5", "-0", "5.00",
    "5.0000000000000000000000000000000000001", "1e0", " 5", "1_0", "٥", ".", "NaN", "x" * 4097,
]  # fmt: skip
VALUES = [
    *TEXTS,
    0,
    1,
    5,
    6,
    -1,
    1.0,
    5.0,
    4.99,
    5.01,
    1e300,
    True,
    False,
    None,
    [],
    [1],
    {"k": 1},
]
COMMANDS = [
    "ls -l", "rm -rf /", "RM  -fr x", "git push -f", "git push", "git -C . reset --hard", "cat .paveo/x",
    "echo é; find . -delete", "/a/.claude/plans/x", "/a/.claude", "/a/.claude\n", "../x", "x.pth", "USD",
    "ORD-12", "A-1", "100.00", 100, 10**6, "a@example.com",
]  # fmt: skip


def constraint():
    choices = {
        "max": rng.choice([5, "5.00", "1e1"]),
        "min": rng.choice([0, "-1", "0.5"]),
        "in": rng.sample(TEXTS[1:], 20),
        "equals": rng.choice(["x", True, False]),
        "matches": rng.choice(PATTERNS),
        "not_matches": rng.choice([rng.choice(PATTERNS), rng.sample(PATTERNS, 2)]),
    }
    return dict(rng.sample(sorted(choices.items()), rng.choice([0, 1, 1, 1, 2])))


def rule(name):
    made = {"name": name}
    names = NAMES[: rng.randint(1, 2)]
    if rng.random() < 0.6:
        made["constraints"] = {argument: constraint() for argument in names}
    if name != "find" and rng.random() < 0.4:
        made["requires"] = {"tool": "find", "same": names[: rng.randint(0, 1)]}
    if rng.random() < 0.3:
        made["rate"] = {"calls": rng.randint(1, 9), "seconds": 3600}
    if rng.random() < 0.3:
        made["repeat"] = {"seconds": 3600, **rng.choice([{}, {"same": names[:1]}])}
    return made


def generated():
    tools = {
        "allow": [rule(name) for name in TOOLS],
        "deny": rng.choice([[], ["erase"]]),
    }
    agent = {
        "id": "a",
        "mode": rng.choice(["enforce"] * 5 + ["shadow"]),
        "tools": tools,
    }
    values = rng.sample(VALUES, 12)
    calls = [
        (rng.choice([*TOOLS, *TOOLS, "other"]), NAMES[: rng.choice([0, 1, 1, 2, 2, 3])])
        for _ in range(100)
    ]
    calls = [
        (tool, {name: rng.choice(values) for name in names}) for tool, names in calls
    ]
    return {"version": 1, "policy_id": "p", "agents": [agent]}, calls


def every_pattern():
    rules = [
        {"name": f"{key}{number}", "constraints": {"a": {key: pattern}}}
        for key in ("matches", "not_matches")
        for number, pattern in enumerate(PATTERNS)
    ]
    policy = {
        "version": 1,
        "policy_id": "p",
        "agents": [{"id": "a", "tools": {"allow": rules}}],
    }
    return policy, [(rule["name"], {"a": text}) for rule in rules for text in TEXTS]


def starter(path):
    policy = json.loads(path.read_text())
    calls = []
    for made in rng.choices(policy["agents"][0]["tools"]["allow"], k=400):
        names = [name for name in made.get("constraints", NAMES) if rng.random() < 0.95]
        calls.append((made["name"], {name: rng.choice(COMMANDS) for name in names}))
    return policy, calls


starters = sorted((Path(paveo.__file__).parent / "starters").glob("*.json"))
cases = [every_pattern(), *map(starter, starters), *(generated() for _ in range(40))]
for number, (policy, calls) in enumerate(cases):
    file, log = (
        Path(sys.argv[1], "python.json"),
        Path(sys.argv[1], f"python-{number}.jsonl"),
    )
    file.write_text(json.dumps(policy))
    agent = policy["agents"][0]["id"]
    with (
        paveo.Paveo.from_file(file, audit_path=log) as pv,
        pv.session(agent_id=agent) as session,
    ):
        for tool, arguments in calls:
            try:
                session.check_tool(tool, arguments)
            except paveo.PolicyDenied:
                pass
    records = [json.loads(line) for line in log.read_text().splitlines()]
    print(
        json.dumps(
            {"policy": policy, "agent": agent, "calls": calls, "records": records}
        )
    )
