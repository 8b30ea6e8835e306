"""The official SDK on both sides of `paveo mcp`. With no argument, this is the server."""

import asyncio
import json
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.server import MCPServer


def serve():
    server = MCPServer("sums")

    @server.tool()
    def add(a: int, b: int) -> int:
        return a + b

    server.run()


async def use(paveo, mode):
    words = ["mcp", "--agent", "helper", "--", sys.executable, __file__]
    relay = StdioServerParameters(command=paveo, args=words, env=dict(os.environ))
    async with Client(relay, mode=mode) as client:
        tools = await client.list_tools()
        refused = await client.call_tool("add", {"a": 11, "b": 3})
        allowed = await client.call_tool("add", {"a": 2, "b": 3})
        assert refused.is_error and not allowed.is_error
        seen = {
            "revision": client.protocol_version,
            "tools": [tool.name for tool in tools.tools],
            "sum": allowed.content[0].text,
            "refusal": refused.content[0].text,
        }
        print(json.dumps(seen))


if len(sys.argv) == 1:
    serve()
else:
    for mode in ["legacy", "auto"]:
        asyncio.run(use(sys.argv[1], mode))
