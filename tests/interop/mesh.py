"""A client of the mesh example that knows only docs/mesh-protocol.md: `mesh.py URL`."""

import asyncio
import base64
import gzip
import json
import sys
from typing import Any

import nats
from nats.aio.client import Client

ROUTING = ["region", "agent", "pluginid"]


async def ask(connection: Client, subject: str, message: dict[str, Any]) -> dict[str, Any]:
    reply = json.loads((await connection.request(subject, json.dumps(message).encode(), timeout=12)).data)
    assert reply["ok"], reply
    return dict(reply["result"])


async def call(connection: Client, action: dict[str, Any], params: dict[str, Any]) -> dict[str, Any]:
    binding = action["binding"]
    ids = [params.pop(name) for name in ROUTING if name in binding.get("routing_params", [])]
    for name in binding.get("compressed_params", []):
        params[name] = base64.b64encode(gzip.compress(json.dumps(params[name]).encode())).decode()
    message = {"msg_type": binding.get("msg_type", "EXEC"), "action": binding["action"], "params": params}
    result = await ask(connection, ".".join(["crewmaster", binding["target"], *ids]), message)
    for name in [field["name"] for field in binding.get("returns", []) if field.get("compressed")]:
        result[name] = json.loads(gzip.decompress(base64.b64decode(result[name])))
    return result


async def main(url: str) -> None:
    connection = await nats.connect(url)
    inventory = await ask(connection, "crewmaster.global", {"action": "getcapabilityinventory"})
    assert inventory["complete"] and "plugin/west/west-1/words" in inventory["capabilities_by_source"]
    manifests = inventory["capabilities_by_source"].values()
    tools = {action["name"]: action for manifest in manifests for action in manifest["actions"]}

    agents = await call(connection, tools["global_listagents"], {})
    assert [agent["name"] for agent in agents["agentslist"]] == ["east-1", "west-1"]
    arguments = {"region": "west", "agent": "west-1", "pluginid": "words", "text": "ça va ça", "top": 1}
    assert await call(connection, tools["text_frequent"], arguments) == {"words": [["ça", 2]]}
    await connection.close()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
