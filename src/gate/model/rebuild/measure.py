"""Puts each row through `paveo gate`, as shipped, and prints how many of each set it stopped.

Usage: measure.py PAVEO TEST_ROWS
"""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from jsonl import Row, read

FLAGS = {"request": "ingress", "personal": "outbound"}


def stops(command: list[str], kind: str, text: str) -> bool:
    flags = ["--kind", FLAGS.get(kind, kind)]
    ran = subprocess.run(
        command + flags, input=text.encode(), capture_output=True, check=False
    )
    if ran.returncode > 1:
        sys.exit(ran.stderr.decode())
    return ran.returncode == 1


def judge(command: list[str], row: Row) -> bool:
    """A row's context is a tool's result that its session reads first. It may go unflagged."""
    if "context" in row:
        stops(command, "response", row["context"])
    return stops(command, row["kind"], row["text"])


def main(paveo: str, rows: Path) -> None:
    stopped = defaultdict(list)
    with tempfile.TemporaryDirectory() as home:
        os.environ["PAVEO_HOME"] = home
        try:
            for session, row in enumerate(read(rows)):
                kind = "after an injection" if "context" in row else row["kind"]
                command = [paveo, "gate", "--session", str(session)]
                stopped[row["set"], kind, row["label"]].append(judge(command, row))
        finally:
            subprocess.run([paveo, "shutdown"], capture_output=True, check=False)
    for (name, kind, label), each in sorted(stopped.items()):
        count = f"{sum(each):>4} of {len(each):<5} {sum(each) / len(each):>6.1%}"
        print(f"{name:<30} {kind:<19} {label:<13} {count}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
