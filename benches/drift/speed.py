"""Times a check of engram-core against a bare parse, and against a workspace of ten copies."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from published import BINARY, CRATES, build, drift_check, unpack

ROUNDS = 9


def measure(arguments: list[str | Path]) -> tuple[float, float, float]:
    """Seconds on the clock, seconds of CPU, and the peak of memory in MiB."""
    start = time.perf_counter()
    process = subprocess.Popen([BINARY, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), arguments
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def interleaved(sides: Iterable[list[str | Path]], rounds: int) -> list[list[float]]:
    """For each command, the medians of what `measure` gives. They take turns, so a busy spell slows all alike."""
    commands = list(sides)
    runs = [[measure(arguments) for arguments in commands] for _ in range(rounds)]
    return [[statistics.median(column) for column in zip(*side, strict=True)] for side in zip(*runs, strict=True)]


def main() -> None:
    build()
    with tempfile.TemporaryDirectory() as scratch:
        root = unpack(next(crate for crate in CRATES if crate.name == "engram-core"), Path(scratch))
        drift_check("adopt", root)
        files = [root / name for name in drift_check(root)["files"]]
        tenfold = Path(scratch) / "tenfold"
        for copy in range(10):
            shutil.copytree(root, tenfold / f"copy{copy}")
        (tenfold / "Cargo.toml").write_text('[workspace]\nmembers = ["copy*"]\n')

        sides: dict[str, list[str | Path]] = {
            "parse": ["parse", *files],
            "check": [root],
            "check of ten copies": [tenfold],
        }
        medians = interleaved(sides.values(), ROUNDS)
    for name, (wall, cpu, memory) in zip(sides, medians, strict=True):
        print(f"{name}: {wall:.3f} s, {cpu:.3f} s of CPU, {memory:.0f} MiB")
    parse, check, ten = medians
    print(f"check / parse of {len(files)} files: {check[0] / parse[0]:.2f} in time, {check[1] / parse[1]:.2f} in CPU")
    print(f"ten copies / one: {ten[0] / check[0]:.1f} in time, {ten[2] / check[2]:.1f} in memory")


if __name__ == "__main__":
    main()
