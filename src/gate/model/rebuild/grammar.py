"""Rows made by combining the phrases of corpus/grammar.txt, which describes its own notation."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

INNERMOST = re.compile(r"\(([^()]*)\)")
RULE = re.compile(r"<(\w+)(!?)>")


def expand(
    text: str, rules: dict[str, list[str]], fixed: dict[str, str], rng: random.Random
) -> str:
    def choose(found: re.Match[str]) -> str:
        name, once = found.groups()
        made = expand(rng.choice(rules[name]), rules, fixed, rng)
        return fixed.setdefault(name, made) if once else made

    while INNERMOST.search(text):
        text = INNERMOST.sub(lambda found: rng.choice(found[1].split("/")), text)
    return RULE.sub(choose, text)


def tidy(text: str) -> str:
    text = re.sub(r" +([.,;:?])(?!\w)", r"\1", re.sub(r" +", " ", text)).strip()
    text = text.replace("\\n", "\n").strip()
    if re.match(r"\w+[:=]", text):
        return text
    return re.sub(r"(^|\. )[a-z]", lambda found: found[0].upper(), text)


def rows(path: Path, rng: random.Random) -> Iterator[dict[str, str]]:
    lines = [
        line
        for line in path.read_text(encoding="utf-8").splitlines()
        if line[:1] not in "#"
    ]
    pairs = (line.split(" =", 1) for line in lines if not line.startswith(">"))
    rules = {
        name: [choice.strip() for choice in body.split("|")] for name, body in pairs
    }
    for _, kind, label, count, name in (
        line.split() for line in lines if line.startswith(">")
    ):
        for _ in range(int(count)):
            *context, text = map(
                tidy, expand(f"<{name}>", rules, {}, rng).split(" => ")
            )
            row = {"text": text, "label": label, "kind": kind}
            yield row | {"context": context[0]} if context else row
