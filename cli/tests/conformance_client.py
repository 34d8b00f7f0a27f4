"""Drives our client, through the gateway, for the conformance suite: `conformance_client.py CREWMASTER URL`."""

import json
import os
import subprocess
import sys
import tempfile

from wire import Json

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "driver", "version": "1"}}
SAMPLES = {"number": 2, "integer": 2, "boolean": True, "string": "text"}


def ask(gateway: "subprocess.Popen[str]", method: str, params: Json) -> Json:
    assert gateway.stdin and gateway.stdout
    print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=gateway.stdin, flush=True)
    return dict(next(message for message in map(json.loads, gateway.stdout) if "id" in message)["result"])


def calls(schemas: dict[str, Json]) -> list[Json]:
    """The calls that the scenario asks for, or else one of each tool."""
    if "json_schema_echo" in schemas:
        return [{"name": "json_schema_echo", "arguments": {"schema": schemas["json_schema_2020_12_tool"]}}]
    each = [
        {"name": name, "arguments": {key: SAMPLES.get(own.get("type")) for key, own in params.items()}}
        for name, params in ((name, schema.get("properties", {})) for name, schema in schemas.items())
    ]
    return list(json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}")).get("toolCalls", each))


with tempfile.NamedTemporaryFile("w") as file:
    json.dump({"mcpServers": {"s": {"url": sys.argv[2]}}}, file)
    file.flush()
    command = [sys.argv[1], "gateway", file.name]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        ask(process, "initialize", HELLO)
        tools = ask(process, "tools/list", {})["tools"]
        for call in calls({tool["name"].removeprefix("s_"): tool["inputSchema"] for tool in tools}):
            print(ask(process, "tools/call", call | {"name": f"s_{call['name']}"}))
