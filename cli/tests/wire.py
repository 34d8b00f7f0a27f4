"""MCP 2025-11-25 on stdio with no SDK, so that a test's server can say anything at all."""

import json
import sys
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {"tools": {"listChanged": True}},
    "serverInfo": {"name": "wire", "version": "1"},
}


class Refusal(Exception):
    """Becomes a JSON-RPC error."""


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(words: str, is_error: bool = False) -> Json:
    return {"content": [{"type": "text", "text": words}], "isError": is_error}


def serve(handlers: dict[str, Callable[[Json], Json | None]]) -> None:
    """Each handler gets the parameters. One that gives `None` leaves the request unanswered."""
    for line in sys.stdin:
        message = json.loads(line)
        handler = ({"initialize": lambda _: HELLO} | handlers).get(message["method"])
        try:
            result = handler(message.get("params", {})) if handler else None
        except Refusal as refusal:
            send(id=message["id"], error={"code": -32602, "message": str(refusal)})
            continue
        if result is not None:
            send(id=message["id"], result=result)
        elif "id" in message and handler is None:
            send(id=message["id"], error={"code": -32601, "message": "Method not found"})
