"""Judges the commands in installed packages' scripts and CI files. None of them is run.

    python benches/guard/sample.py PAVEO {tuning|held-out} FOLDER...

Packages are split between the two samples by a hash of their names. Each refusal is printed as a
line of JSON, to be labelled right or wrong, and the counts go to stderr.
"""

import hashlib
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import yaml  # type: ignore[import-untyped]
from judge import judge

MOST_PER_PACKAGE = 40
STEP_KEYS = {
    "run",
    "script",
    "before_script",
    "install",
    "before_install",
    "after_success",
}


def steps(node: object, wanted: bool = False) -> Iterator[str]:
    if isinstance(node, dict):
        if not re.search("pwsh|powershell|cmd|python", str(node.get("shell", ""))):
            for key, value in node.items():
                yield from steps(value, key in STEP_KEYS)
    elif isinstance(node, list):
        for item in node:
            yield from steps(item, wanted)
    elif wanted and isinstance(node, str):
        # The CI service fills these in before any shell sees them.
        yield re.sub(r"\$\{\{.*?\}\}", "value", node)


def commands(path: Path) -> Iterator[tuple[str, str]]:
    """Each npm script, each CI step, and each shell script as a whole."""
    in_ci = re.search(r"workflows/|travis|circleci|gitlab-ci|cirrus", str(path))
    try:
        if path.name == "package.json":
            scripts = json.loads(path.read_text()).get("scripts", {})
            yield from (
                ("npm", text) for text in scripts.values() if isinstance(text, str)
            )
        elif path.suffix in (".yml", ".yaml") and in_ci:
            yield from (
                ("ci", text) for text in steps(yaml.safe_load(path.read_text()))
            )
        elif path.suffix == ".sh":
            yield "script", path.read_text()
    except (OSError, ValueError, AttributeError, yaml.YAMLError):
        return


def sample(folders: list[str], held_out: bool) -> dict[str, str]:
    found: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for folder in folders:
        for path in sorted(Path(folder).rglob("*")):
            inside = str(path.relative_to(folder)).split("node_modules/")[-1]
            package = re.sub(r"-\d.*", "", inside.split("/")[0])
            if hashlib.sha256(package.encode()).digest()[0] % 2 != held_out:
                continue
            for kind, text in commands(path):
                if (
                    text.strip()
                    and text not in found
                    and taken[package] < MOST_PER_PACKAGE
                ):
                    found[text] = kind
                    taken[package] += 1
    return found


def main() -> None:
    paveo, half, *folders = sys.argv[1:]
    counts: Counter[str] = Counter()
    with judge(paveo) as verdict:
        for text, kind in sample(folders, half == "held-out").items():
            rule = verdict(text)
            counts.update([kind, f"{kind} {rule}"])
            if rule != "allow":
                print(json.dumps({"kind": kind, "rule": rule, "command": text}))
    print(json.dumps(counts, indent=1, sort_keys=True), file=sys.stderr)


if __name__ == "__main__":
    main()
