"""A call through the gateway, beside the direct call and FastMCP's proxy: `proxies.py CREWMASTER [CALLS]`.

It needs `pip install fastmcp==4.2.11`.
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

ROUNDS = 9
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
ARGUMENTS = {"path": "src/main.rs", "lines": 200, "numbered": True}
PROPERTIES = {"path": {"type": "string"}, "lines": {"type": "integer"}, "numbered": {"type": "boolean"}}
UPSTREAM = {"command": sys.executable, "args": [__file__, "upstream"]}
# By default FastMCP asks the network for a newer version of itself.
QUIET = {"FASTMCP_CHECK_FOR_UPDATES": "off", "FASTMCP_SHOW_SERVER_BANNER": "false", "FASTMCP_LOG_LEVEL": "ERROR"}


def upstream() -> None:
    """A server that does next to nothing, so that the time is the proxy's."""
    tool = {"name": "echo", "description": "Echo.", "inputSchema": {"type": "object", "properties": PROPERTIES}}
    about = {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": HELLO["clientInfo"]}
    results: dict[str, Any] = {"initialize": about, "tools/list": {"tools": [tool]}, "ping": {}}
    for request in map(json.loads, sys.stdin):
        if request["method"] == "tools/call":
            results["tools/call"] = {"content": [{"type": "text", "text": request["params"]["arguments"]["path"]}]}
        if "id" in request:
            unknown = {"error": {"code": -32601, "message": "Method not found"}}
            answer = {"result": results[request["method"]]} if request["method"] in results else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)


async def fastmcp_proxy() -> None:
    """It is given a client that is connected already, which spares it a new session for each call."""
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport
    from fastmcp.server import create_proxy

    async with Client(StdioTransport(sys.executable, [__file__, "upstream"])) as client:
        await create_proxy(client).run_async()


class Side:
    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=os.environ | QUIET)
        self.requests = 0
        self.ask("initialize", HELLO)
        self.send({"method": "notifications/initialized"})
        self.tool = self.ask("tools/list", {})["tools"][0]["name"]

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def ask(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        assert self.process.stdout
        self.requests += 1
        self.send({"id": self.requests, "method": method, "params": params})
        return dict(next(reply for reply in map(json.loads, self.process.stdout) if "id" in reply)["result"])

    def microseconds_per_call(self, calls: int) -> float:
        began = time.perf_counter()
        for _ in range(calls):
            result = self.ask("tools/call", {"name": self.tool, "arguments": ARGUMENTS})
            assert result["content"][0]["text"] == ARGUMENTS["path"], result
        return (time.perf_counter() - began) / calls * 1e6


def compare(program: str, calls: int) -> None:
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump({"mcpServers": {"up": UPSTREAM}}, file)
        file.flush()
        commands = [sys.executable, __file__, "upstream"], [program, "gateway", file.name]
        sides = [Side(command) for command in [*commands, [sys.executable, __file__, "fastmcp"]]]
    # The sides take turns, and the first round only warms them.
    rounds = [[side.microseconds_per_call(calls) for side in sides] for _ in range(ROUNDS + 1)][1:]
    direct, ours, peer = map(statistics.median, zip(*rounds, strict=True))
    for side in sides:
        side.process.communicate()
    print(f"direct {direct:.0f} µs, gateway {ours:.0f} µs, FastMCP {peer:.0f} µs")
    print(f"the gateway takes {ours / direct:.2f} of the direct call's time, and {ours / peer:.3f} of FastMCP's")


match sys.argv[1:]:
    case ["upstream"]:
        upstream()
    case ["fastmcp"]:
        asyncio.run(fastmcp_proxy())
    case [crewmaster, *count]:
        compare(crewmaster, int(count[0]) if count else 300)
    case _:
        sys.exit(__doc__)
