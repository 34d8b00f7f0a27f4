"""The official Python MCP client against a fresh `tracker`: `tracker.py MODE URL` or `tracker.py MODE COMMAND`."""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client import Transport
from mcp.client.auth import utils
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitRequestParams, ElicitResult, TextResourceContents


async def follow_the_challenge(url: str) -> None:
    async with httpx2.AsyncClient() as http:
        refusal = await http.post(url, json={})
        assert refusal.status_code == 401
        assert utils.extract_scope_from_www_auth(refusal) == "issues:delete issues:read"
        location = utils.extract_resource_metadata_from_www_auth(refusal)
        assert location
        response = await http.send(utils.create_oauth_metadata_request(location))
        metadata = await utils.handle_protected_resource_response(response)
        assert metadata and str(metadata.resource) == url and metadata.authorization_servers


def target(server: str) -> StdioServerParameters | Transport:
    if not server.startswith("http"):
        return StdioServerParameters(command=server)
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {os.environ['TRACKER_TOKEN']}"})
    return streamable_http_client(server, http_client=http)


async def overview(client: Client) -> str:
    [resource] = (await client.list_resources()).resources
    [content] = (await client.read_resource(resource.uri)).contents
    assert isinstance(content, TextResourceContents)
    return content.text


async def main(mode: str, server: str) -> None:
    answers = [ElicitResult(action="decline"), ElicitResult(action="cancel"), ElicitResult(action="accept", content={})]

    async def user(context: object, params: ElicitRequestParams) -> ElicitResult:
        assert "delete_issue" in params.message and '{"id":1}' in params.message, params
        return answers.pop(0)

    if server.startswith("http"):
        await follow_the_challenge(server)
    async with asyncio.timeout(120), Client(target(server), mode=mode) as mute:
        assert (await mute.call_tool("delete_issue", {"id": 1})).is_error
        assert "grinder" in await overview(mute)
    async with asyncio.timeout(120), Client(target(server), mode=mode, elicitation_callback=user) as client:
        assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
        assert "grinder" in str((await client.get_prompt("triage")).messages)
        for _ in range(2):
            assert (await client.call_tool("delete_issue", {"id": "1"})).is_error
            assert (await client.call_tool("get_issue", {"id": 1})).structured_content["id"] == 1
        assert not (await client.call_tool("delete_issue", {"id": "1"})).is_error
        assert (await client.call_tool("get_issue", {"id": 1})).is_error
        assert not answers and await overview(client) == ""


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
