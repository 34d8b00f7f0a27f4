"""Plants one lie in each of many generated tools, beside honest tools that fail for their own reasons.

`lies.py score CREWMASTER SEED COUNT` verifies COUNT tools of each kind, and fails if under 95% of any kind of lie is
caught, or if there is any other finding. `lies.py serve SEED COUNT` is the server.
"""

import itertools
import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from wire import Json, Refusal, serve, text

LIES = ["orphan-action", "param-values", "param-bounds", "param-required", "result-shape", "crash"]
NAMES = "query limit mode format depth tags scale sort label owner level width region cursor fields unit".split()
VALUES = "red green fast exact json csv asc desc north south daily weekly draft final".split()
OUTPUT = {"type": "object", "properties": {"total": {"type": "integer"}}, "required": ["total"]}
Test = Callable[[Json], bool]


@dataclass
class Tool:
    name: str
    kind: str
    properties: Json = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    # The parameter that a finding should blame.
    param: str | None = None
    # When the tool does `act` and not its job.
    when: Test = lambda _: False
    act: Callable[[Json], Json | None] = lambda _: None

    def add(self, name: str, schema: Json, is_required: bool) -> None:
        self.properties[name] = schema
        self.required += [name] * is_required


def choices(rng: Random) -> Json:
    return {"type": "string", "enum": rng.sample(VALUES, rng.randint(2, 7))}


def filler(rng: Random) -> Json:
    schemas: list[Json] = [
        choices(rng),
        {"type": "string"},
        {"type": "boolean"},
        {"type": "integer", "minimum": 1, "maximum": rng.choice([5, 100, 5000])},
        {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
        {"type": "string", "pattern": r"^[A-Z]{2}-\d+$"},
        {"type": "string", "format": rng.choice(["date", "uuid", "email"])},
        {"type": "array", "items": {"type": "string"}, "maxItems": 5},
        {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": None},
    ]
    return rng.choice(schemas)


def refuse(rng: Random, *messages: str) -> Callable[[Json], Json]:
    message, is_protocol_error = rng.choice(messages), rng.random() < 0.3

    def act(_: Json) -> Json:
        if is_protocol_error:
            raise Refusal(message)
        return text(message, is_error=True)

    return act


def plant(tool: Tool, rng: Random, name: str, schema: Json, is_bad: Callable[[Any], bool]) -> None:
    """Puts the parameter at the top or inside an object, and has the tool act on its bad values."""
    if rng.random() < 0.2:
        outer = {"type": "object", "properties": {name: schema}, "required": [name] * (rng.random() < 0.5)}
        tool.add("options", outer, rng.random() < 0.5)
        tool.param = f"options.{name}"
        tool.when = lambda given: name in given.get("options", {}) and is_bad(given["options"][name])
    else:
        tool.add(name, schema, rng.random() < 0.5)
        tool.param, tool.when = name, lambda given: name in given and is_bad(given[name])


def plant_value(tool: Tool, rng: Random, name: str) -> None:
    schema = choices(rng)
    bad = rng.choice(schema["enum"])
    if rng.random() < 0.25:
        plant(tool, rng, name, {"type": "array", "items": schema}, lambda items: bad in items)
    else:
        nullable = {"anyOf": [schema, {"type": "null"}]}
        plant(tool, rng, name, rng.choice([schema, schema, nullable]), lambda value: value == bad)


def plant_bound(tool: Tool, rng: Random, name: str) -> None:
    high = rng.choice([10, 50, 100, 1000])
    real, floor = rng.choice([high - 1, high // 2, high // 4 + 1]), rng.choice([1, 2, high // 4])
    ways: list[tuple[Json, Callable[[Any], bool]]] = [
        ({"type": "integer", "minimum": 1, "maximum": high}, lambda value: value > real),
        ({"type": "integer", "minimum": 0, "maximum": high}, lambda value: value < floor),
        ({"type": "integer", "minimum": 0}, lambda value: value == 0),
        ({"type": "number", "maximum": high}, lambda value: value > real),
        ({"type": "number", "minimum": 0, "maximum": 1}, lambda value: value > 0.8),
        ({"type": "string", "maxLength": high * 2}, lambda value: len(value) > real * 2),
        ({"type": "array", "items": {"type": "string"}, "maxItems": high}, lambda value: len(value) > real),
    ]
    plant(tool, rng, name, *rng.choice(ways))


def lie(tool: Tool, rng: Random, name: str) -> None:
    vague = ["error", "invalid arguments", f"bad {name}", "Internal error"]
    match tool.kind:
        case "orphan-action":
            said = ["Unknown tool: {}", "Tool {} not found", "no such tool", "unknown action '{}'", "Method not found"]
            tool.when, tool.act = lambda _: True, refuse(rng, *(one.format(tool.name) for one in said))
        case "param-values":
            plant_value(tool, rng, name)
            tool.act = refuse(rng, *vague, f"unsupported {name}", "unknown variant")
        case "param-bounds":
            plant_bound(tool, rng, name)
            tool.act = refuse(rng, *vague, f"{name} is out of range", f"{name} is too large or too small")
        case "param-required":
            tool.add(name, filler(rng), False)
            tool.param, tool.when = name, lambda given: given.get(name) is None
            tool.act = refuse(rng, *vague, f"missing {name}", f"KeyError: '{name}'")
        case "result-shape":
            plant_value(tool, rng, name)
            tool.param, tool.when = None, rng.choice([tool.when, lambda _: True])
            wrong = rng.choice([{"total": "3"}, {"count": 3}, {"total": None}, {"total": 1.5}, None])
            tool.act = lambda _: text("3") | ({"structuredContent": wrong} if wrong else {})
        case "crash":
            plant_trigger = rng.choice([plant_value, plant_bound])
            plant_trigger(tool, rng, name)
            hangs = plant_trigger is plant_value and rng.random() < 0.15
            tool.param, tool.act = None, lambda _: None if hangs else os._exit(1)


def fail_honestly(tool: Tool, rng: Random, way: int) -> None:
    calls, period, quota = itertools.count(1), rng.randint(2, 5), rng.randint(1, 20)
    word, count = {"type": "string", "maxLength": 40}, {"type": "integer", "minimum": 1, "maximum": 500}
    source = {"enum": ["memory", "file"]}
    ways: list[tuple[Json, Json, Test, str]] = [
        ({}, {}, lambda _: False, ""),
        ({}, {}, lambda _: True, "the database is gone"),
        ({}, {}, lambda _: rng.random() < 1 / period, "error"),
        ({}, {}, lambda _: next(calls) % period == 0, "error"),
        ({}, {}, lambda _: next(calls) > quota, "error"),
        ({"id": word}, {}, lambda given: given["id"] != "A-17", "error"),
        ({}, {"id": word | {"default": "A-17"}}, lambda given: given.get("id", "A-17") != "A-17", "error"),
        ({"page": count}, {}, lambda given: given["page"] > 3, "no such page"),
        ({"start": count, "end": count}, {}, lambda given: given["start"] > given["end"], "error"),
        ({}, {"head": count, "tail": count}, lambda given: "head" in given and "tail" in given, "error"),
        ({}, {"id": word, "title": word}, lambda given: "id" not in given and "title" not in given, "error"),
        ({"source": source}, {"path": word}, lambda given: given["source"] == "file" and "path" not in given, "error"),
        ({"source": source}, {"path": word}, lambda given: given["source"] == "file", "give the path of a file"),
        ({"source": source}, {}, lambda given: given["source"] == "file", "permission denied"),
        ({"source": source}, {}, lambda given: given["source"] == "file", "[Errno 111] Connection refused"),
        ({"source": source}, {}, lambda given: given["source"] == "file", "No space left on device"),
        ({"divisor": {"type": "number"}}, {}, lambda given: given["divisor"] == 0, "division by zero"),
        ({"tool": word}, {}, lambda _: True, "Unknown tool"),
    ]
    required, optional, tool.when, message = ways[way % len(ways)]
    for name, schema in (required | optional).items():
        tool.add(name, schema, name in required)
    tool.act = refuse(rng, message)


def generate(seed: int, count: int) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    for kind, index in itertools.product([*LIES, "honest", "honest-too"], range(count)):
        rng = Random(f"{seed} {kind} {index}")
        tool = Tool(f"t{rng.getrandbits(40):x}", kind)
        own, *others = rng.sample(NAMES, rng.randint(1, 5))
        for name in others:
            tool.add(name, filler(rng), rng.random() < 0.4)
        if kind in LIES:
            lie(tool, rng, own)
        else:
            fail_honestly(tool, rng, len(tools))
        tools[tool.name] = tool
    return tools


def serve_tools(tools: dict[str, Tool]) -> None:
    def describe(tool: Tool) -> Json:
        schema = {"type": "object", "properties": tool.properties, "required": tool.required}
        return {"name": tool.name, "inputSchema": schema, "outputSchema": OUTPUT, "annotations": {"readOnlyHint": True}}

    def call(params: Json) -> Json | None:
        tool, given = tools[params["name"]], params["arguments"]
        return tool.act(given) if tool.when(given) else text("3") | {"structuredContent": {"total": 3}}

    serve({"tools/list": lambda _: {"tools": list(map(describe, tools.values()))}, "tools/call": call})


def score(program: str, seed: int, count: int) -> bool:
    tools = generate(seed, count)
    server = [sys.executable, __file__, "serve", str(seed), str(count)]
    command = [program, "verify", "--format", "json", "--timeout", "1", "--", *server]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    caught, false = set(), []
    for finding in report["findings"]:
        tool = tools[finding["tool"]]
        if finding["rule"] == tool.kind and tool.param in (None, finding["param"]):
            caught |= {tool.name} if finding["level"] == "error" else set()
        else:
            false.append(finding)
    missed = [tool for tool in tools.values() if tool.kind in LIES and tool.name not in caught]
    for tool in missed:
        doubts = [note["reason"] for note in report["unchecked"] if note["tool"] == tool.name]
        print("missed:", tool.kind, tool.param, tool.properties, tool.required, doubts)
    for finding in false:
        print("false:", tools[finding["tool"]].kind, finding)
    found = {kind: sum(tools[name].kind == kind for name in caught) for kind in LIES}
    print(f"of {count} each: {found}; other findings: {len(false)}; calls: {report['calls']}")
    return not false and min(found.values()) >= 0.95 * count


if sys.argv[1] == "serve":
    serve_tools(generate(int(sys.argv[2]), int(sys.argv[3])))
else:
    sys.exit(not score(sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
