"""crewmaster beside rmcp on the same generated tools: `compare.py [builds|calls|crates] [COUNT..]`."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parent.parent
SIDES = ["ours", "peer"]
CALL = {"name": "tool_0", "arguments": {"value_0": "src/main.rs", "value_1": 200, "value_2": True}}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


def cargo(words: str, count: int, edit: int = 1) -> float:
    """Seconds of CPU."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"TOOLS": str(count), "EDIT": str(edit)}
    subprocess.run(["cargo", "-q", *words.split(), "-p", "bench-calls"], cwd=BENCHES, env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report(what: str, ours: float, peer: float, unit: str) -> None:
    print(f"  {what}: {ours:.2f} {unit}, rmcp {peer:.2f} {unit}, ratio {ours / peer:.2f}", flush=True)


def builds(count: int) -> None:
    cargo("clean", count)
    cargo("build --bin bare", count)
    report("first debug build", cargo("build --bin ours", count), cargo("build --bin peer", count), "CPU s")
    ours, peer = zip(
        *[
            [cargo(f"check --bin {side}", count, edit + index) for index, side in enumerate(SIDES)]
            for edit in range(2, 18, 2)
        ][1:],
        strict=True,
    )
    report("check after one edit", statistics.median(ours), statistics.median(peer), "CPU s")


class Session:
    def __init__(self, program: Path) -> None:
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdin and self.process.stdout
        self.input, self.output, self.count = self.process.stdin, self.process.stdout, 0
        self.ask("initialize", HELLO)
        self.input.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')

    def ask(self, method: str, params: dict[str, Any], at_once: int = 1) -> bytes:
        """The last reply, unparsed, so that the client's own work counts for little."""
        rest = json.dumps({"jsonrpc": "2.0", "method": method, "params": params})[1:]
        self.input.write("".join(f'{{"id":{self.count + index},{rest}\n' for index in range(at_once)).encode())
        self.input.flush()
        self.count += at_once
        return [self.output.readline() for _ in range(at_once)][-1]

    def close(self) -> None:
        self.input.close()
        self.process.wait()


def over_stdio(program: Path, count: int) -> list[float]:
    """Milliseconds until the whole list has come; microseconds a call, alone and 32 at a time."""
    start = time.perf_counter()
    session = Session(program)
    listed = session.ask("tools/list", {})
    times = [(time.perf_counter() - start) * 1e3]
    assert len(json.loads(listed)["result"]["tools"]) == count
    assert b'"213"' in session.ask("tools/call", CALL)
    for at_once in (1, 32):
        start = time.perf_counter()
        for _ in range(1_600 // at_once):
            session.ask("tools/call", CALL, at_once)
        times.append((time.perf_counter() - start) * 1e6 / 1_600)
    session.close()
    return times


def in_process(folder: Path) -> list[float]:
    """Nanoseconds for the scalar and the nested call: ours, rmcp's, and bare serde's."""
    ours, bare = (subprocess.check_output([folder / name, "time"]).split() for name in ("ours", "bare"))
    session = Session(folder / "peer")
    peer = json.loads(session.ask("time", {}))["result"]["times"]
    session.close()
    return [float(value) for value in [*ours, *peer, *bare]]


def calls(count: int) -> None:
    cargo("build --release", count)
    folder = BENCHES / "target/release"
    least = [min(column) for column in zip(*(in_process(folder) for _ in range(15)), strict=True)]
    for index, name in enumerate(["three scalars", "nested struct"]):
        report(f"{name} (bare serde {least[4 + index]:.0f} ns)", least[index], least[2 + index], "ns")
    rounds = [[over_stdio(folder / side, count) for side in SIDES] for _ in range(21)]
    for index, (name, unit) in enumerate([("start-up", "ms"), ("stdio call", "µs"), ("32 at a time", "µs")]):
        ours, peer = (statistics.median(sides[side][index] for sides in rounds) for side in range(2))
        report(name, ours, peer, unit)


def crates() -> None:
    def count(folder: Path, *words: str) -> int:
        tree = subprocess.check_output(["cargo", "tree", "-e", "normal,build", "--prefix", "none", *words], cwd=folder)
        return len({tuple(line.split()[:2]) for line in tree.splitlines()}) - 1

    manifest = json.loads(
        subprocess.check_output(["cargo", "metadata", "--no-deps", "--format-version=1"], cwd=BENCHES.parent)
    )
    for feature in next(package for package in manifest["packages"] if package["name"] == "crewmaster")["features"]:
        print(f"  {feature}: {count(BENCHES.parent, '-p', 'crewmaster', '--features', feature)}")
    for features in ["transport-io", "transport-io,transport-streamable-http-server"]:
        with tempfile.TemporaryDirectory() as scratch:
            subprocess.run(["cargo", "-q", "init", "--name", "scratch", "--vcs", "none"], cwd=scratch, check=True)
            subprocess.run(["cargo", "-q", "add", "rmcp@3.16", "-F", features], cwd=scratch, check=True)
            if "http" in features:
                subprocess.run(
                    "cargo -q add axum --no-default-features -F http1,tokio".split(), cwd=scratch, check=True
                )
            print(f"  rmcp with {features}: {count(Path(scratch)) - 1}")


def main() -> None:
    parts = [word for word in sys.argv[1:] if not word.isdigit()] or ["builds", "calls", "crates"]
    for count in [int(word) for word in sys.argv[1:] if word.isdigit()] or [10, 100, 1_000]:
        for part in (part for part in (builds, calls) if part.__name__ in parts):
            print(f"{part.__name__}, {count} tools", flush=True)
            part(count)
    if "crates" in parts:
        print("crates pulled")
        crates()


if __name__ == "__main__":
    main()
