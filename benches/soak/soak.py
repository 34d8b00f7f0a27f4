"""Mixes faults with well-behaved calls, over stdio and HTTP on loopback: `soak.py [ROUNDS]`. It needs Linux.

It fails unless the server lives, each call gets its right answer, and memory is level and never over the cap.
With under 21 rounds, the HTTP sessions are still filling up when the level is taken.
"""

import asyncio
import itertools
import json
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from clients import Client, Http, Stdio

BENCHES = Path(__file__).resolve().parent.parent
CAP_MIB = 512
SECONDS_A_ROUND = 60
THREADS_PER_TOOL = 64


def confine() -> None:
    """Stops a server that runs away. The cap is on resident memory, and this limit also counts untouched stacks."""
    resource.setrlimit(resource.RLIMIT_DATA, (2 * CAP_MIB << 20, 2 * CAP_MIB << 20))
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))


def memory(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def rows(row: str, size: int) -> str:
    return '{"rows":[' + f"{row}," * (size // (len(row) + 1)) + "0]}"


def nested_filter(depth: int, value: str) -> str:
    leaf = '{"op":"eq","field":"a","value":' + value + "}"
    return '{"filter":' + '{"op":"and","args":[' * depth + leaf + "]}" * depth + "}"


# A tool, its arguments, and what the answer must say.
CASES = [
    ("count", rows('{"a":0}', 15_000_000), "too many values"),
    ("count", rows("0", 34_000_000), "over the limit"),
    ("count", rows("0", 40_000_000), "over the limit"),
    ("count", rows('{"a":0}', 800_000), "100001"),
    ("count", '{"rows":' + "[" * 100_000 + "]" * 100_000 + "}", "100 levels"),
    ("count", '{"' + "k" * 700_000 + '":1}', "invalid arguments"),
    ("x" * 700_000, "{}", "over the limit"),
    ("query", nested_filter(11, '"x"'), "invalid arguments"),
    ("query", nested_filter(40, '"x"'), "invalid arguments"),
    ("query", nested_filter(40, '"1"'), '\\"value\\":1'),
    ("noisy", "{}", "true"),
    ("crash", "{}", "panicked; the reason"),
    ("weigh", json.dumps({"reply": '{"grams":4}'}), '"structuredContent":{"grams":4}'),
    ("weigh", json.dumps({"reply": '{"grams":"4 g"}'}), "`grams`"),
]


async def bad_input(client: Client) -> None:
    for tool, arguments, expected in CASES:
        answer = await client.call(tool, arguments)
        assert expected in answer and len(answer) < 5_000, (tool[:20], answer[:300])
    answer = await client.call("add", "{}", meta='"bulk":' + rows('{"a":0}', 15_000_000))
    assert "over the limit" in answer, answer[:300]


async def hung_calls(client: Client) -> None:
    answers = await asyncio.gather(*(client.call("hang", "{}") for _ in range(520)))
    others = [answer for answer in answers if "timed out" not in answer and "did not run" not in answer]
    assert not others, others[0]
    started = json.loads(await client.call("release", "{}"))["result"]["structuredContent"]
    assert started <= THREADS_PER_TOOL, f"{started} calls started"
    await asyncio.sleep(0.2)
    started = json.loads(await client.call("release", "{}"))["result"]["structuredContent"]
    assert started == 0, f"{started} calls started after their timeout"


async def behave(client: Client, waits: list[float]) -> None:
    for number in itertools.count():
        start = time.monotonic()
        answer = await client.call("add", f'{{"a":{number},"b":1}}')
        assert json.loads(answer)["result"]["structuredContent"] == number + 1, answer
        waits.append(time.monotonic() - start)
        await asyncio.sleep(0.01)


async def soak(client: Client, rounds: int) -> None:
    faults: list[Callable[[Client], Awaitable[None]]] = [bad_input, hung_calls]
    pid, began = client.process.pid, time.monotonic()
    waits: list[float] = []
    resident = []
    async with asyncio.timeout(rounds * SECONDS_A_ROUND), asyncio.TaskGroup() as group:
        well_behaved = [group.create_task(behave(client, waits)) for _ in range(4)]
        for _ in range(rounds):
            await asyncio.gather(*(fault(client) for fault in faults), client.misbehave())
            resident.append(memory(pid, "VmRSS"))
        for task in well_behaved:
            task.cancel()
    seconds, peak = time.monotonic() - began, memory(pid, "VmHWM")
    await client.call("hang", "{}")
    ending = time.monotonic()
    client.end()
    assert await asyncio.wait_for(client.process.wait(), 15) == 0

    # The first third is for the limits to fill up.
    third = rounds // 3
    middle, last = statistics.median(resident[third:-third]), statistics.median(resident[-third:])
    print(f"{type(client).__name__}: {rounds} rounds in {seconds:.0f} s")
    print(f"  {len(waits)} good calls: median {statistics.median(waits) * 1e3:.1f} ms, slowest {max(waits):.1f} s")
    print(f"  MiB resident: {middle:.0f} in the middle third, {last:.0f} in the last, {peak:.0f} at the peak")
    print(f"  after each round: {' '.join(f'{mebibytes:.0f}' for mebibytes in resident)}")
    print(f"  ended {time.monotonic() - ending:.1f} s after it was told to, with a call hung")
    assert peak <= CAP_MIB, "memory went over the cap"
    assert last < middle * 1.15, "memory is not level"


async def main(rounds: int) -> None:
    for kind in (Stdio, Http):
        process = await asyncio.create_subprocess_exec(
            BENCHES / "target/release/bench-soak",
            kind.__name__.lower(),
            stdin=subprocess.PIPE if kind is Stdio else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=confine,
            limit=2 << 20,
        )
        try:
            client = kind(process)
            await client.open()
            await soak(client, rounds)
        finally:
            if process.returncode is None:
                process.kill()


if __name__ == "__main__":
    subprocess.run(["cargo", "build", "--quiet", "--release", "-p", "bench-soak"], cwd=BENCHES, check=True)
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
    asyncio.run(main(max(int(sys.argv[1]) if sys.argv[1:] else 30, 3)))
