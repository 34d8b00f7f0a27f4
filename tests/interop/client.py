"""The official Python MCP client, in both protocol eras: `client.py SCENARIO URL` or `client.py SCENARIO COMMAND..`."""

import asyncio
import json
import sys
from typing import Any

from mcp import Client, MCPError, StdioServerParameters
from mcp.types import TextContent, ToolListChangedNotification

LIST_CHANGES: asyncio.Queue[None] = asyncio.Queue()


async def names(client: Client) -> list[str]:
    return [tool.name for tool in (await client.list_tools()).tools]


async def text(client: Client, name: str, arguments: dict[str, Any], fails: bool = False) -> str:
    result = await client.call_tool(name, arguments)
    assert bool(result.is_error) == fails, result
    assert isinstance(result.content[0], TextContent)
    return result.content[0].text


async def files(client: Client) -> None:
    assert await names(client) == ["list", "read", "write"]
    await text(client, "write", {"path": "größe.txt", "text": "一\r\n二\r\n"})
    assert await text(client, "read", {"path": "größe.txt", "lines": "1"}) == "一\r\n"
    assert "größe.txt" in (await client.call_tool("list")).structured_content["names"]
    assert "leaves the sandbox" in await text(client, "read", {"path": "../x"}, fails=True)
    assert "did you mean `path`" in await text(client, "read", {"pth": "x"}, fails=True)
    try:
        await client.call_tool("remove")
    except MCPError as error:
        assert "no tool named" in str(error)
    else:
        raise AssertionError("an unknown tool is a protocol error")


async def mounted(client: Client) -> None:
    assert "global_place" in await names(client)
    await text(client, "regional_enroll", {"region": "west", "agent": "big", "cores": 8})
    assert (await client.call_tool("global_place", {"workload": "db"})).structured_content == {"agent": "big"}
    assert "already running" in await text(client, "global_place", {"workload": "db"}, fails=True)


async def discovery(client: Client) -> None:
    assert await names(client) == ["call_tool", "request_capability"]
    found = await text(client, "request_capability", {"description": "translate a DNA sequence into a protein"})
    assert "translateSequence" in [json.loads(line)["name"] for line in found.splitlines()[1:]]
    result = await client.call_tool("call_tool", {"name": "translateSequence", "arguments": {"sequence": "AGC"}})
    assert result.structured_content["translateSequence"]["sequence"] == "AGC"
    assert "`sequence`: is required" in await text(client, "call_tool", {"name": "translateSequence"}, fails=True)


async def toolkit(client: Client) -> None:
    def spec(body: str) -> dict[str, Any]:
        parameter = {"name": "x", "input_type": "integer", "description": "A number.", "required": True}
        return {"type": "function", "name": "f", "description": "F.", "parameters": [parameter], "__call__": body}

    async def change(name: str, arguments: dict[str, Any]) -> None:
        if client.protocol_version == "2026-07-28":
            async with client.listen(tools_list_changed=True) as changes:
                await text(client, name, arguments)
                await anext(aiter(changes))
        else:
            await text(client, name, arguments)
            await LIST_CHANGES.get()

    await change("RegisterRuntimeTool", {"tool_spec": spec("x + 1")})
    assert "f" in await names(client) and await text(client, "f", {"x": 2}) == "3"
    await change("ReplaceRuntimeTool", {"tool_name": "f", "tool_spec": spec("6 // x")})
    assert await text(client, "f", {"x": 3}) == "2"
    assert json.loads(await text(client, "f", {"x": 0}, fails=True))["error_type"] == "ZeroDivisionError"
    await change("UnregisterRuntimeTool", {"tool_name": "f"})
    assert "f" not in await names(client)


async def skill(client: Client) -> None:
    assert await names(client) == ["mean", "note_add", "note_list"]
    assert await text(client, "mean", {"numbers": [1, 2]}) == "1.5"
    assert "read-only" in await text(client, "note_add", {"text": "x"}, fails=True)


async def gateway(client: Client) -> None:
    [tool] = [tool for tool in (await client.list_tools()).tools if tool.name == "text_frequent"]
    assert "region=west agent=west-1 pluginid=words" in str(tool.description)
    arguments = {"region": "west", "agent": "west-1", "pluginid": "words", "text": "to be or not to be", "top": 1}
    assert (await client.call_tool("text_frequent", arguments)).structured_content == {"words": [["be", 2]]}
    assert "no such destination" in await text(client, "text_frequent", arguments | {"agent": "x"}, fails=True)


async def meaning(client: Client) -> None:
    found = await text(client, "request_capability", {"description": "vocabulary frequency statistics"})
    assert "text_frequent" in found.splitlines()[1], found
    found = await text(client, "request_capability", {"description": "order a large pizza with mushrooms"})
    assert found == "none found", found


async def on_message(message: object) -> None:
    if isinstance(message, ToolListChangedNotification):
        LIST_CHANGES.put_nowait(None)


async def main(scenario: str, server: str, *arguments: str) -> None:
    target = server if server.startswith("http") else StdioServerParameters(command=server, args=list(arguments))
    for mode, version in [("auto", "2026-07-28"), ("legacy", "2025-11-25")]:
        async with (
            asyncio.timeout(120),
            Client(target, mode=mode, message_handler=on_message if mode == "legacy" else None) as client,
        ):
            assert client.protocol_version == version
            await globals()[scenario](client)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
