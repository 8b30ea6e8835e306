"""A stand-in for an OpenShell v0.1.2 gateway and its supervisors.

Its messages come from OpenShell's field numbers, and owe nothing to paveo's .proto files.
"""

import contextlib
import queue
import subprocess
import tomllib

import grpc
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    duration_pb2,
    message_factory,
    struct_pb2,
)

ALLOW, DENY = 1, 2
HEADERS_ONLY, WHOLE, STREAM = 1, 2, 3


def diagnostics(first):
    fields = ["reason", "reason_code", "*findings:Finding", "*metadata:Pair"]
    return " ".join(f"{first + at}={field}" for at, field in enumerate(fields))


# NUMBER=NAME:TYPE, a string by default. `*` is repeated and `?` is in the oneof. On the wire an
# enum is an int32, and a map is a list of pairs.
TABLE = {
    "Nothing": "",
    "Pair": "1=name 2=value",
    "Version": "1=major:uint32 2=minor:uint32",
    "Peer": "1=protocol_version:Version 2=implementation_name 3=implementation_version"
    " 4=*supported_capabilities 5=*required_capabilities",
    "Describe": "1=gateway:Peer",
    "Manifest": "1=name 2=service_version 3=*bindings:Binding 4=expected_audience"
    " 5=extension:Peer",
    "Binding": "1=operation:int32 2=phase:int32 3=max_payload_bytes:uint64"
    " 104=request_timeout:.google.protobuf.Duration",
    "Validate": "1=config:.google.protobuf.Struct 2=middleware_name",
    "Validity": "1=valid:bool 2=reason",
    "Process": "1=binary 2=pid:uint32 3=*ancestors",
    "Context": "1=request_id 2=sandbox_id 3=originating_process:Process 4=sandbox"
    " 5=workspace",
    "Target": "1=scheme 2=host 3=port:uint32 4=method 5=path 6=query",
    "Request": "1=phase:int32 2=context:Context 3=config:.google.protobuf.Struct"
    " 4=target:Target 5=*headers:Pair 6=body:bytes 7=middleware_name",
    "RequestResult": "1=decision:int32 2=reason 3=body:bytes 4=has_body:bool"
    " 5=*header_mutations:Mutation 6=*findings:Finding 7=*metadata:Pair 8=reason_code",
    "Mutation": "1=?write:Write 2=?remove:Remove",
    "Write": "1=name 2=value 3=on_existing:int32",
    "Remove": "1=name",
    "Finding": "1=type 2=label 3=count:uint32 4=confidence 5=severity",
    "Event": "1=?preflight:Preflight 2=?body:Unit 3=?session_end:End 4=?trailers:Trailers",
    "End": "1=reason:int32",
    "Trailers": "1=*headers:Pair",
    "Preflight": "1=context:Context 2=target:Target 3=status_code:uint32 4=*headers:Pair"
    " 5=middleware_name 6=config:.google.protobuf.Struct 7=max_payload_bytes:uint64"
    " 8=*permitted_body_modes:int32",
    "Unit": "1=sequence:uint64 2=?data:bytes 3=end_of_stream:bool",
    "Result": "1=?preflight:PreflightResult 2=?body:UnitResult 3=?trailers:TrailersResult",
    "PreflightResult": "1=?skip:Nothing 2=?inspect:Inspect 7=?block_delivery:Nothing "
    + diagnostics(3),
    "Inspect": "1=body_mode:int32 2=*header_mutations:Mutation",
    "Transform": "1=?data:bytes",
    "Rest": "1=?pass_through:Nothing 2=?transform:Transform",
    "UnitResult": "1=sequence:uint64 2=?pass_through:Nothing 3=?transform:Transform"
    " 8=?block_delivery:Nothing 9=?skip_remaining:Rest " + diagnostics(4),
    "TrailersResult": "1=*trailer_mutations:Mutation " + diagnostics(2),
}


def classes():
    Field = descriptor_pb2.FieldDescriptorProto
    imports = [struct_pb2.DESCRIPTOR.name, duration_pb2.DESCRIPTOR.name]
    file = descriptor_pb2.FileDescriptorProto(
        name="table.proto", syntax="proto3", dependency=imports
    )
    for name, row in TABLE.items():
        message = file.message_type.add(name=name)
        if "?" in row:
            message.oneof_decl.add(name="one")
        for cell in row.split():
            number, rest = cell.split("=")
            label, _, kind = rest.partition(":")
            field = message.field.add(name=label.lstrip("*?"), number=int(number))
            field.label = Field.LABEL_REPEATED if "*" in label else Field.LABEL_OPTIONAL
            if "?" in label:
                field.oneof_index = 0
            if kind in TABLE or "." in kind:
                field.type, field.type_name = Field.TYPE_MESSAGE, kind
            else:
                field.type = getattr(Field, f"TYPE_{(kind or 'string').upper()}")
    pool = descriptor_pool.Default()
    pool.Add(file)
    return {
        name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
        for name in TABLE
    }


M = classes()


@contextlib.contextmanager
def middleware(paveo, *flags, authority=None):
    """Starts paveo, and connects to where its registration says it is."""
    command = [paveo, "gate", "openshell", "--listen=127.0.0.1:0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            printed = ""
            while "\nname = " not in printed:
                line = server.stdout.readline()
                assert line, "it printed no registration"
                printed += line
            (entry,) = tomllib.loads(printed)["openshell"]["supervisor"]["middleware"]
            scheme, address = entry["grpc_endpoint"].split("://")
            assert entry["allow_insecure_transport"] == (scheme == "http")
            if scheme == "http":
                channel = grpc.insecure_channel(address)
            else:
                trust = grpc.ssl_channel_credentials(authority)
                channel = grpc.secure_channel(address, trust)
            with channel:
                yield Client(channel, address)
        finally:
            server.terminate()
    assert server.returncode == 0


def pairs(headers):
    return [{"name": name, "value": value} for name, value in (headers or {}).items()]


def context(sandbox):
    # Names get reused, so every sandbox here has the same one.
    process = {"binary": "/usr/bin/curl", "pid": 7}
    return {
        "request_id": "req-1",
        "sandbox_id": sandbox,
        "sandbox": "demo",
        "originating_process": process,
    }


def target(method, path="/v1/notes", query=""):
    origin = {"scheme": "https", "host": "api.example.com", "port": 443}
    return {**origin, "method": method, "path": path, "query": query}


class Client:
    def __init__(self, channel, address, token=None):
        self.channel, self.address = channel, address
        metadata = [("authorization", f"Bearer {token}")] if token else []
        self.options = {"metadata": metadata, "timeout": 120}

    def bearing(self, token):
        return Client(self.channel, self.address, token)

    def call(self, method, message, reply):
        path = f"/openshell.middleware.v1.SupervisorMiddleware/{method}"
        stub = self.channel.unary_unary(path, None, M[reply].FromString)
        return stub(message.SerializeToString(), **self.options)

    def describe(self, **gateway):
        return self.call("Describe", M["Describe"](gateway=gateway), "Manifest")

    def validate(self, config):
        message = M["Validate"](config=config, middleware_name="paveo")
        return self.call("ValidateConfig", message, "Validity")

    def request(self, sandbox, body=b"", headers=None, **where):
        message = M["Request"](
            phase=1,
            context=context(sandbox),
            target=target("POST" if body else "GET", **where),
            headers=pairs(headers),
            body=body,
        )
        return self.call("EvaluateHttpRequest", message, "RequestResult")

    def stream(self, events):
        path = "/openshell.middleware.v1.HttpResponsePreReturn/Evaluate"
        stub = self.channel.stream_stream(path, None, M["Result"].FromString)
        return stub(
            (M["Event"](**e).SerializeToString() for e in events), **self.options
        )

    def response(self, sandbox, pieces, headers, trailers=None, **head):
        """Plays a response as a supervisor does, an event at a time, and returns the results."""
        outbox, seen = queue.Queue(), []
        results = self.stream(iter(outbox.get, None))

        def exchange(kind, event):
            outbox.put({kind: event})
            result = next(results)
            assert result.WhichOneof("one") == kind, result
            seen.append(getattr(result, kind))
            return seen[-1]

        try:
            opening = exchange("preflight", preflight(sandbox, headers, **head))
            if opening.HasField("inspect"):
                if opening.inspect.body_mode == WHOLE:
                    pieces = [b"".join(pieces)]
                for number, data in enumerate(pieces, 1):
                    last = number == len(pieces)
                    unit = {"sequence": number, "data": data, "end_of_stream": last}
                    result = exchange("body", unit)
                    assert result.sequence == number
                    if not result.HasField("pass_through"):
                        break
                else:
                    exchange("trailers", {"headers": pairs(trailers)})
            outbox.put({"session_end": {"reason": 1}})
            assert list(results) == []
        finally:
            outbox.put(None)
        return seen


def preflight(sandbox, headers, modes=(1, 2, 3), status=200, method="GET"):
    return {
        "context": context(sandbox),
        "target": target(method),
        "status_code": status,
        "headers": pairs(headers),
        "max_payload_bytes": 4 << 20,
        "permitted_body_modes": modes,
    }
