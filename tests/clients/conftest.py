"""A user's machine in miniature: a new home, a project, a daemon and a provider."""

import json
import os
import shlex
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from clients import NODE_BIN, TARGET
from mock_provider import Mock

PAVEO = TARGET / "debug/paveo"


class Machine:
    key = "sk-dummy-for-the-mock-alone"

    def __init__(self, root, mock):
        self.mock = mock
        self.home, self.project, self.state = (
            root / "home",
            root / "project",
            root / "paveo",
        )
        for folder in self.home, self.project, self.state:
            folder.mkdir(mode=0o700)
        self.variables = {
            "HOME": str(self.home),
            "PAVEO_HOME": str(self.state),
            "PATH": f"{PAVEO.parent}:{NODE_BIN}:/usr/bin:/bin",
            "ANTHROPIC_BASE_URL": mock.url,
            "OPENAI_BASE_URL": f"{mock.url}/v1",
            "GOOGLE_GEMINI_BASE_URL": mock.url,
        }

    def install(self, client):
        """Gives a client its settings and key, and returns the command for one turn."""
        self.variables |= {**client.variables, client.key_variable: self.key}
        for name, text in client.files.items():
            (self.home / name).parent.mkdir(exist_ok=True)
            (self.home / name).write_text(text)
        # Agents hide keys from their tools, so only a wrapper sees all that the agent was given.
        program, *arguments = client.command
        wrapper = self.home / Path(program).name
        wrapper.write_text(
            f'#!/bin/sh\n{{ env; echo "$@"; }} > ~/given\nexec {shlex.quote(str(program))} "$@"\n'
        )
        wrapper.chmod(0o700)
        return [wrapper, *arguments]

    def given(self):
        """The variables and arguments that the client was started with."""
        return (self.home / "given").read_text()

    def run(self, *command, stdin=""):
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command,
            cwd=self.project,
            env=self.variables,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            text=True,
            start_new_session=True,
        ) as child:
            try:
                out, err = child.communicate(stdin, timeout=90)
            except subprocess.TimeoutExpired:
                os.killpg(child.pid, signal.SIGKILL)
                raise
        # pytest shows this when a test fails.
        print(out, err)
        return subprocess.CompletedProcess(command, child.returncode, out, err)

    def paveo(self, *arguments, stdin=""):
        """The JSON answer of a command that must succeed."""
        done = self.run(PAVEO, *arguments, stdin=stdin)
        done.check_returncode()
        return json.loads(done.stdout)

    def records(self, decision):
        records = map(json.loads, (self.state / "audit.jsonl").read_text().splitlines())
        return [record for record in records if record["decision"] == decision]


def pytest_sessionstart():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.exit(
            "these clients must have no network: start them with tests/clients/run"
        )


@pytest.fixture
def machine():
    # Not `tmp_path`, whose names can be too long for a socket's path.
    with tempfile.TemporaryDirectory() as root, Mock() as mock:
        machine = Machine(Path(root), mock)
        yield machine
        machine.run(PAVEO, "shutdown")
        mock.shutdown()
