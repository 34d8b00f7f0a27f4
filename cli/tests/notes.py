"""A server on the official Python SDK, with one lie in it: `notes.py [PORT]`."""

import sys
from typing import Annotated, Literal

from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

server = MCPServer("notes", log_level="CRITICAL")
READS = ToolAnnotations(read_only_hint=True)
NOTES = {"n-1": "Buy beans."}


class Note(BaseModel):
    id: str
    text: str


@server.tool(annotations=READS)
def recent(limit: Annotated[int, Field(ge=1, le=50)] = 10, starts_with: str | None = None) -> list[Note]:
    """List the newest notes."""
    return [Note(id=id, text=text) for id, text in NOTES.items() if text.startswith(starts_with or "")][:limit]


@server.tool(annotations=READS)
def render(id: str, style: Literal["plain", "html", "pdf"] = "plain") -> str:
    """Give one note in a style."""
    return {"plain": "{}", "html": "<p>{}</p>"}[style].format(NOTES[id])


@server.tool()
def forget(id: str) -> str:
    """Delete a note."""
    return NOTES.pop(id)


if len(sys.argv) > 1:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
