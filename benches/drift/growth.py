"""Shows how time and memory grow with inputs that are large in one direction: `growth.py [SHAPE..]`.

Each shape is run at two sizes. Growth is linear if neither ratio is above that of the sizes. No peak of memory reads
lower than this script's own, about 20 MiB.
"""

import json
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from published import build
from speed import interleaved

ROUNDS = 3
READ = 'args["bed"].as_str().unwrap_or("").to_string()'


@dataclass(frozen=True)
class Server:
    """Every tool declares `keys`. Each of the first `arms` tools has an arm that calls the first of `steps`."""

    tools: int
    arms: int
    steps: list[str]
    keys: tuple[str, ...] = ("bed",)

    def dispatcher(self, annotation: str) -> str:
        arms = "".join(f'{annotation}"job{tool}" => step0(args, mode),\n' for tool in range(self.arms))
        steps = "".join(
            f"fn step{index}(args: &Value, mode: u32) -> String {{ {body} }}\n" for index, body in enumerate(self.steps)
        )
        body = f"match name {{\n{arms}_ => String::new(),\n}}"
        return f"pub fn call(name: &str, args: &Value, mode: u32) -> String {{\n{body}\n}}\n{steps}"

    def annotated(self) -> str:
        params = "".join(f'#[param({key}: Option<String>, "Which.")]\n' for key in self.keys)
        annotation = f'#[crewmaster::action(summary = "Works.")]\n{params}'
        orphans = "".join(f"{annotation}fn job{tool}(args: &Value) {{}}\n" for tool in range(self.arms, self.tools))
        return f"use serde_json::Value;\n#[crewmaster::dispatch]\n{self.dispatcher(annotation)}{orphans}"

    def listed(self) -> str:
        schema = {"type": "object", "properties": {key: {"type": "string"} for key in self.keys}}
        entries = [{"name": f"job{tool}", "description": "Works.", "inputSchema": schema} for tool in range(self.tools)]
        tools = f"pub fn tools() -> Value {{ json!({json.dumps(entries, indent=0)}) }}"
        return f"use serde_json::{{Value, json}};\n{tools}\n{self.dispatcher('')}"


def arms(count: int) -> Server:
    return Server(count, count, [READ])


def entries(count: int) -> Server:
    """The catalog grows, and the dispatcher does not."""
    return Server(count, 50, [READ])


def findings(count: int) -> Server:
    """Each tool declares ten parameters that it does not read."""
    return Server(count // 10, count // 10, [READ], ("bed", *(f"spare{key}" for key in range(10))))


def parameters(count: int) -> Server:
    keys = tuple(f"key{key}" for key in range(count))
    reads = "".join(f'text += args["{key}"].as_str().unwrap_or("");\n' for key in keys)
    return Server(1, 1, [f"let mut text = String::new();\n{reads}text"], keys)


def branches(bodies: list[str]) -> str:
    *chosen, otherwise = bodies
    return f"match mode % 4 {{ {''.join(f'{mode} => {body}, ' for mode, body in enumerate(chosen))}_ => {otherwise} }}"


def fan_out(count: int) -> Server:
    """Each helper calls the next in four ways, and there is an arm for each helper."""
    steps = [branches([f"step{index + 1}(args, mode / {by})" for by in (2, 3, 5, 7)]) for index in range(count)]
    return Server(count, count, [*steps, READ])


def cycles(count: int) -> Server:
    """Each helper can reach all the others, and there is an arm for each helper."""
    calls = [[f"step{(index + stride) % count}(args, mode / 4)" for stride in (1, 7, -1)] for index in range(count)]
    return Server(count, count, [branches([READ, *others]) for others in calls])


def chain(count: int) -> Server:
    return Server(3, 3, [*(f"step{index + 1}(args, mode)" for index in range(count)), READ])


SHAPES: dict[str, tuple[Callable[[int], Server], int, int]] = {
    "arms": (arms, 1000, 10_000),
    "entries": (entries, 1000, 10_000),
    "findings": (findings, 1000, 10_000),
    "parameters": (parameters, 1000, 10_000),
    "fan-out": (fan_out, 250, 1000),
    "cycles": (cycles, 250, 1000),
    "chain": (chain, 1000, 10_000),
}


def write(name: str, size: int, folder: Path) -> None:
    server = SHAPES[name][0](size)
    (folder / f"check{size}.rs").write_text(server.annotated())
    (folder / f"audit{size}.rs").write_text(server.listed())


def compare(name: str, folder: Path) -> None:
    _, small, large = SHAPES[name]
    # A child's peak of memory starts at its parent's, so this process must not hold the sources.
    with ProcessPoolExecutor(1) as worker:
        for size in (small, large):
            worker.submit(write, name, size, folder).result()
    for command, words in [("check", []), ("audit", ["audit"])]:
        runs = interleaved(([*words, folder / f"{command}{size}.rs"] for size in (small, large)), ROUNDS)
        (_, small_cpu, small_memory), (_, cpu, memory) = runs
        print(
            f"{command} of {name}, {large} / {small} = {large / small:.0f}:",
            f"{cpu / small_cpu:.1f} in CPU ({cpu:.2f} / {small_cpu:.2f} s),",
            f"{memory / small_memory:.1f} in memory ({memory:.0f} / {small_memory:.0f} MiB)",
            flush=True,
        )


def main(*names: str) -> None:
    if unknown := set(names) - set(SHAPES):
        sys.exit(f"there is no shape {', '.join(sorted(unknown))}; there are {', '.join(SHAPES)}")
    build()
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or SHAPES:
            compare(name, Path(scratch))


if __name__ == "__main__":
    main(*sys.argv[1:])
