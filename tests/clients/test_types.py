"""Every field, variant and literal of the SDKs' request types is one that paveo knows."""

import collections.abc
import enum
import json
import re
import socket
import types
import typing

import pydantic
import pytest
import typing_extensions
from anthropic.types import AnthropicBetaParam
from anthropic.types import message_create_params as messages
from anthropic.types.beta import message_create_params as beta_messages
from google.genai import types as genai
from openai.types import EmbeddingCreateParams
from openai.types.chat import completion_create_params as chat
from openai.types.responses import response_create_params as responses

# Refusals of things that paveo knows.
UNDERSTOOD = re.compile("cannot be bounded|has no price for|cost has no hard bound")
# Where a type allows more than its API does.
NEEDED = {genai.File: ["uri"]}
NARROWER = {
    (messages.MessageCreateParamsBase, "inference_geo"): "us",
    (beta_messages.MessageCreateParamsBase, "inference_geo"): "us",
    (responses.ContextManagement, "type"): "compaction",
}
SCALARS = {str: "text", int: 1024, float: 1024, bool: True, bytes: "dGV4dA=="}


class Betas(typing.TypedDict, total=False):
    betas: list[AnthropicBetaParam]


def fields(kind):
    """Each field's type by its name, and the names of those that must be given."""
    if issubclass(kind, pydantic.BaseModel):
        found = kind.model_fields.items()
        needed = [name for name, field in found if field.is_required()]
        hints = {name: field.annotation for name, field in found}
        return hints, NEEDED.get(kind, needed)
    marked = typing_extensions.get_type_hints(kind, include_extras=True)
    needed = [name for name, hint in marked.items() if "Required[" in str(hint)]
    hints = typing_extensions.get_type_hints(kind)
    for (owner, name), value in NARROWER.items():
        if owner is kind:
            hints[name] = typing.Literal[value]
    return hints, needed


def values(kind, outer=()):
    """The least value of a type, then one for each thing that can be added or chosen instead."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, typing_extensions.TypeAliasType):
        yield from values(kind.__value__, outer)
    elif origin is typing.Annotated:
        yield from values(arguments[0], outer)
    elif origin in (typing.Union, types.UnionType):
        literal = any(typing.get_origin(it) is typing.Literal for it in arguments)
        for argument in arguments:
            if not (literal and argument is str):
                yield from values(argument, outer)
    elif origin is typing.Literal:
        yield from arguments
    elif origin and issubclass(origin, collections.abc.Mapping):
        yield {}
    elif origin and issubclass(origin, collections.abc.Iterable):
        yield from ([value] for value in values(arguments[0], outer))
    elif kind in SCALARS:
        yield SCALARS[kind]
    elif kind in (object, typing.Any):
        yield {}
    elif not isinstance(kind, type) or kind in outer:
        return
    elif issubclass(kind, enum.Enum):
        yield from (member.value for member in kind)
    elif issubclass(kind, pydantic.BaseModel) or typing_extensions.is_typeddict(kind):
        hints, needed = fields(kind)
        inner = (*outer, kind)
        least = {name: next(values(hints[name], inner), None) for name in needed}
        yield least
        for name, hint in hints.items():
            yield from (least | {name: value} for value in values(hint, inner))


@pytest.mark.parametrize(
    ("shape", "model", "parameters", "rest"),
    [
        ("anthropic", "claude-opus-5", messages.MessageCreateParamsBase, {}),
        ("anthropic", "claude-opus-5", beta_messages.MessageCreateParamsBase, {}),
        ("anthropic", "claude-opus-5", Betas, {"messages": []}),
        ("openai", "gpt-5.4", chat.CompletionCreateParamsBase, {}),
        ("responses", "gpt-5.4", responses.ResponseCreateParamsBase, {}),
        ("embeddings", "text-embedding-3-small", EmbeddingCreateParams, {}),
        (
            "gemini",
            "gemini-2.5-pro",
            genai._GenerateContentParameters,
            {"contents": "hi"},
        ),
    ],
)
def test_nothing_in_an_sdks_request_type_is_unknown(
    machine, shape, model, parameters, rest
):
    machine.paveo("status", "--json")
    admitted, unknown = 0, {}
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(str(machine.state / "paveo.sock"))
        replies = daemon.makefile()
        for body in values(parameters):
            request = rest | body | {"model": model}
            message = {"op": "price", "shape": shape, "request": request}
            daemon.sendall(f"{json.dumps(message)}\n".encode())
            reply = json.loads(replies.readline())
            admitted += "worst_case_usd" in reply
            if "error" in reply and not UNDERSTOOD.search(reply["message"]):
                unknown.setdefault(reply["message"], body)
    assert admitted
    assert not unknown, "\n".join(f"{why} <- {body}" for why, body in unknown.items())
