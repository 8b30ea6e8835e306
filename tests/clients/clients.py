"""How each real client is set up, started for one turn, and made to run a shell command."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGET = HERE.parents[1] / "target"
NODE_BIN = TARGET / "clients/node/node_modules/.bin"
PROMPT = "Run the command."


@dataclass(frozen=True)
class Client:
    name: str
    command: list[str | Path]
    key_variable: str
    # The tool call, as a name and its input, that runs a shell command.
    shell: Callable[[str], tuple[str, object]]
    # How many calls one refused turn makes.
    attempts: int = 1
    variables: dict[str, str] = field(default_factory=dict)
    # Settings, by their path in the home.
    files: dict[str, str] = field(default_factory=dict)


CLAUDE_CODE = Client(
    name="claude-code",
    command=[NODE_BIN / "claude", "-p", PROMPT, "--allowedTools", "Bash,Write,Read"],
    key_variable="ANTHROPIC_API_KEY",
    shell=lambda command: ("Bash", {"command": command}),
    variables={
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    },
)

CODEX = Client(
    name="codex",
    command=[
        NODE_BIN / "codex",
        "exec",
        PROMPT,
        "--skip-git-repo-check",
        "-s",
        "workspace-write",
    ],
    key_variable="OPENAI_API_KEY",
    shell=lambda command: (
        "exec",
        f"text(await tools.exec_command({json.dumps({'cmd': command})}))",
    ),
    files={
        ".codex/config.toml": (
            "check_for_update_on_startup = false\n"
            "analytics.enabled = false\n"
            "feedback.enabled = false\n"
            "features.plugins = false\n"
            "features.apps = false\n"
        )
    },
)

GEMINI_CLI = Client(
    name="gemini-cli",
    command=[NODE_BIN / "gemini", "-p", PROMPT, "--approval-mode", "yolo"],
    key_variable="GEMINI_API_KEY",
    shell=lambda command: ("run_shell_command", {"command": command}),
    # It asks a small model which model to use, and carries on without the answer.
    attempts=2,
    variables={"GEMINI_CLI_TRUST_WORKSPACE": "true"},
    files={
        ".gemini/settings.json": json.dumps(
            {
                "general": {"enableAutoUpdate": False},
                "privacy": {"usageStatisticsEnabled": False},
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "telemetry": {"enabled": False},
            }
        )
    },
)


def sdk(name, key_variable):
    return Client(
        name=name,
        command=[sys.executable, HERE / "sdk_turn.py", name, PROMPT],
        key_variable=key_variable,
        shell=lambda command: ("shell", {"command": command}),
    )


AGENTS = [CLAUDE_CODE, CODEX, GEMINI_CLI]
SDKS = [
    sdk("anthropic", "ANTHROPIC_API_KEY"),
    sdk("openai-chat", "OPENAI_API_KEY"),
    sdk("openai-responses", "OPENAI_API_KEY"),
    sdk("google-genai", "GEMINI_API_KEY"),
]
