"""Published crates, unpacked to scratch folders, and drift-check's view of them."""

import json
import os
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = REPOSITORY / "benches/target/release/bench-drift"

Report = dict[str, Any]
# A rule, an action and a parameter.
Error = tuple[str, str | None, str | None]


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    arms: int
    # A Rust expression for its hand-written list, where a test inside the crate can reach one.
    listing: str | None = None
    # What `adopt` must be told, where no list shows which function dispatches.
    options: tuple[str, ...] = ()


CRATES = [
    Crate("rust-analyzer-mcp", "0.4.0", 11, "super::tools::get_tools()"),
    Crate("mana-cli", "0.3.2", 11, "tool_definitions()"),
    Crate("faucet-cli", "1.17.0", 17),
    Crate("engram-core", "0.21.1", 278, "crate::mcp::tools::get_tool_definitions()"),
    Crate("agent-browser", "0.19.0", 151, options=("--dispatch", "src/native/actions.rs:execute_command")),
]


def build() -> None:
    subprocess.run(["cargo", "build", "-q", "--release", "-p", "bench-drift"], cwd=REPOSITORY / "benches", check=True)


def unpack(crate: Crate, scratch: Path) -> Path:
    stem = f"{crate.name}-{crate.version}"
    download = ["cargo", "info", "-q", f"{crate.name}@{crate.version}"]
    subprocess.run(download, cwd=tempfile.gettempdir(), check=True, stdout=subprocess.DEVNULL)
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    with tarfile.open(next(cargo_home.glob(f"registry/cache/*/{stem}.crate"))) as archive:
        archive.extractall(scratch, filter="data")
    return scratch / stem


def drift_check(*arguments: str | Path) -> Report:
    run = subprocess.run([BINARY, *arguments, "--format", "json"], capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        raise RuntimeError(run.stderr)
    report: Report = json.loads(run.stdout)
    return report


def actions(report: Report) -> list[Report]:
    return [action for dispatcher in report["dispatchers"] for action in dispatcher["actions"]]


def errors(report: Report) -> set[Error]:
    found = (finding for finding in report["findings"] if finding["level"] == "error")
    return {(finding["rule"], finding.get("action"), finding.get("param")) for finding in found}
