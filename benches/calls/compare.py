"""crewmaster beside rmcp on the same generated tools.

first-build  a server of 10 tools, built from nothing with its dependencies
builds       a first build with the dependencies built, and a check after one edit
calls        start-up and calls, in the process and over stdio
crates       how many crates each feature pulls
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

BENCHES = Path(__file__).resolve().parent.parent
SIDES = ["ours", "peer"]
CALL = {"name": "tool_0", "arguments": {"value_0": "src/main.rs", "value_1": 200, "value_2": True}}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
PARTS = ["first-build", "builds", "calls", "crates"]
SMALL_SERVER = """
[package]
name = "bench-calls"
edition = "2024"

[workspace]

# Cargo compiles a dependency from a registry or from git in this way, so crewmaster's path is no handicap.
[profile.dev.package."*"]
incremental = false

[dependencies]
schemars = "1"
serde = { version = "1", features = ["derive"] }
serde_json = "1"
tokio = { version = "1", features = ["macros", "rt-multi-thread"] }
"""


def cpu_seconds(words: str, folder: Path, environment: dict[str, str]) -> float:
    """Runs cargo, and gives the time that it and all its children took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["cargo", "-q", *words.split()], cwd=folder, env=environment, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cargo(words: str, count: int, edit: int = 1) -> float:
    return cpu_seconds(f"{words} -p bench-calls", BENCHES, os.environ | {"TOOLS": str(count), "EDIT": str(edit)})


def report(what: str, ours: float, peer: float, unit: str) -> None:
    print(f"  {what}: {ours:.2f} {unit}, rmcp {peer:.2f} {unit}, ratio {ours / peer:.2f}", flush=True)


def build_from_nothing(side: str, dependency: str) -> float:
    """Builds one side in a project of its own, whatever cargo's variables say. Downloads are not timed."""
    settings = ("CARGO_BUILD_", "CARGO_INCREMENTAL", "CARGO_PROFILE_", "CARGO_TARGET_DIR", "RUSTC_WRAPPER")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(settings)}
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(shutil.copytree(BENCHES / "calls", Path(scratch) / "server"))
        (project / "Cargo.toml").write_text(SMALL_SERVER + dependency)
        shutil.copy(BENCHES / "Cargo.lock", project)
        subprocess.run(["cargo", "-q", "fetch"], cwd=project, check=True)
        return cpu_seconds(f"build --offline --bin {side}", project, environment | {"TOOLS": "10"})


def first_build(older: list[Path], rounds: int) -> None:
    checkouts = [BENCHES.parent, *(checkout.resolve(strict=True) for checkout in older)]
    sides = [("ours", f"crewmaster = {{ path = '{path / 'runtime'}', features = ['mcp'] }}") for path in checkouts]
    sides.append(("peer", "rmcp = { version = '3.16', features = ['transport-io'] }"))
    times = [[build_from_nothing(*side) for side in sides] for _ in range(rounds)]
    *ours, peer = (statistics.median(column) for column in zip(*times, strict=True))
    for checkout, seconds in zip(checkouts, ours, strict=True):
        report(str(checkout), seconds, peer, "CPU s")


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
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", metavar="PART|COUNT", help="by default all, with 10, 100 and 1000 tools")
    parser.add_argument("--older", type=Path, action="append", default=[], help="a checkout that first-build times too")
    parser.add_argument("--rounds", type=int, default=3, help="how many first builds to take the median of")
    arguments = parser.parse_args()
    parts = [word for word in arguments.words if not word.isdigit()] or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    if "first-build" in parts:
        print("first build from nothing, 10 tools", flush=True)
        first_build(arguments.older, arguments.rounds)
    for count in [int(word) for word in arguments.words if word.isdigit()] or [10, 100, 1_000]:
        for part in (part for part in (builds, calls) if part.__name__ in parts):
            print(f"{part.__name__}, {count} tools", flush=True)
            part(count)
    if "crates" in parts:
        print("crates pulled")
        crates()


if __name__ == "__main__":
    main()
