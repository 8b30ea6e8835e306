"""A daemon with the built-in policy, in a home of its own."""

import json
import os
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


@contextmanager
def judge(paveo: str, folders: Iterable[str] = ()) -> Iterator[Callable[[str], str]]:
    """Gives a function from a shell command to `allow`, or to the rule that refuses it.

    The project holds only `folders`.
    """
    with tempfile.TemporaryDirectory() as root, socket.socket(socket.AF_UNIX) as link:
        env = {**os.environ, "HOME": root, "PAVEO_HOME": f"{root}/paveo"}
        for folder in ("", *folders):
            os.makedirs(f"{root}/code/project/{folder}")
        subprocess.run(
            [paveo, "status"], env=env, check=True, stdout=subprocess.DEVNULL
        )
        link.connect(f"{root}/paveo/paveo.sock")
        replies = link.makefile()

        def verdict(command: str) -> str:
            call = {
                "tool": "Bash",
                "arguments": {"command": command},
                "cwd": f"{root}/code/project",
            }
            message = {"op": "check", "agent": "claude-code", "request": call}
            link.sendall(json.dumps(message).encode() + b"\n")
            reply = json.loads(replies.readline())
            return (
                "allow"
                if reply["decision"] == "allow"
                else str(reply["rule"]).split(".")[-1]
            )

        try:
            yield verdict
        finally:
            subprocess.run(
                [paveo, "shutdown"], env=env, check=True, stdout=subprocess.DEVNULL
            )
