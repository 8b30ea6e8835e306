"""Judges the commands in installed packages' scripts and CI files. None of them is run.

    python benches/guard/sample.py PAVEO FOLDER... [--seen FOLDER...] [--present NAME...]

A package or command that is also in a `--seen` folder is left out, so that the sample is new to
whoever wrote the rules. Each refusal is printed as a line of JSON, to be labelled right or wrong,
and the counts go to stderr. The project is empty but for the `--present` folders.
"""

import argparse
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


def installed(folders: list[Path]) -> Iterator[tuple[str, str, str]]:
    """Each command, after its package and its kind."""
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            inside = str(path.relative_to(folder)).split("node_modules/")[-1]
            package = re.sub(r"-\d.*", "", inside.split("/")[0])
            yield from ((package, kind, text) for kind, text in commands(path))


def sample(folders: list[Path], seen: list[Path]) -> dict[str, str]:
    old = list(installed(seen))
    old_packages = {package for package, _, _ in old}
    old_texts = {text for _, _, text in old}
    found: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for package, kind, text in installed(folders):
        repeated = package in old_packages or text in old_texts or text in found
        if text.strip() and not repeated and taken[package] < MOST_PER_PACKAGE:
            found[text] = kind
            taken[package] += 1
    return found


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("paveo")
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seen", nargs="+", type=Path, default=[])
    parser.add_argument("--present", nargs="+", default=[])
    args = parser.parse_args()
    counts: Counter[str] = Counter()
    with judge(args.paveo, args.present) as verdict:
        for text, kind in sample(args.folders, args.seen).items():
            rule = verdict(text)
            counts.update([kind, f"{kind} {rule}"])
            if rule != "allow":
                print(json.dumps({"kind": kind, "rule": rule, "command": text}))
    print(json.dumps(counts, indent=1, sort_keys=True), file=sys.stderr)


if __name__ == "__main__":
    main()
