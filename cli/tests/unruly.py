"""A server that misbehaves on request: `unruly.py MODE LOG`. It notes its process and each call in LOG."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Callable

from wire import Json, Refusal, send, serve, text

MODE, LOG = sys.argv[1:]
READS = ["add", "big", "count", "leak"]
NAMES = [*READS, "die", "flood", "grow", "wait", "write"]
PAGES = itertools.count()


def note(event: str) -> None:
    with open(LOG, "a") as log:
        print(event, file=log)


def tool(name: str) -> Json:
    numbers = {"properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}, "required": ["a", "b"]}
    schema = {"type": "object", **(numbers if name == "add" else {})}
    hints = {"readOnlyHint": name in READS}
    return {"name": name, "description": f"Does `{name}`.", "inputSchema": schema, "annotations": hints}


def list_tools(params: Json) -> Json | None:
    start, number = int(params.get("cursor", 0)), str(next(PAGES))
    page: Json = {"tools": [tool(name) for name in NAMES[start : start + 4]]}
    lists: dict[str, Json | None] = {
        "no-list": None,
        "broken": {"tools": [{"name": 7}]},
        "twice": {"tools": [tool("add"), tool("add")]},
        "circle": {"tools": [], "nextCursor": "1"},
        "endless": {"tools": [tool(number) | {"title": "x" * (9 << 20)}], "nextCursor": number},
    }
    return lists.get(MODE, page | ({"nextCursor": str(start + 4)} if start + 4 < len(NAMES) else {}))


def call_tool(params: Json) -> Json | None:
    name = params["name"]
    note(f"call {name}")
    match name:
        case "add":
            return text(str(params["arguments"]["a"] + params["arguments"]["b"]))
        case "big":
            return text("word " * 100_000)
        case "count":
            for done in (1, 2, 3):
                report = {"progressToken": params["_meta"]["progressToken"], "progress": done}
                send(method="notifications/progress", params=report)
        case "leak":
            raise Refusal(f"the key {os.environ.get('KEY')} has expired")
        case "die":
            os._exit(3)
        case "flood":
            for _ in range(2_000):
                send(method="notifications/message", params={"level": "info", "data": "noise"})
            return text("x" * (17 << 20))
        case "grow":
            NAMES.append("grown")
            send(method="notifications/tools/list_changed")
        case "wait":
            return None
    return text("done")


note(f"pid {os.getpid()}")
HANDLERS: dict[str, Callable[[Json], Json | None]] = {
    "tools/list": list_tools,
    "tools/call": call_tool,
    "notifications/cancelled": lambda _: note("cancelled"),
}
if MODE == "mute":
    time.sleep(60)
if MODE == "strict":
    HANDLERS["server/discover"] = lambda _: sys.exit(1)
if MODE == "parent":
    note(f"pid {subprocess.Popen(['sleep', '60']).pid}")
serve(HANDLERS)
if MODE == "parent":
    time.sleep(60)
