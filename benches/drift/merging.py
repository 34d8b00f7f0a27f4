"""Shows whether a maintainer could merge what adopt writes for the published crates."""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

from published import CRATES, REPOSITORY, Crate, build, drift_check, unpack

CARGO = os.environ | {"CARGO_TARGET_DIR": str(REPOSITORY / "target"), "CARGO_PROFILE_DEV_DEBUG": "0"}
MANIFEST = f"""[package]
name = "catalog"
edition = "2024"

[dependencies]
crewmaster = {{ path = "{REPOSITORY / "runtime"}" }}
serde_json = "1"
"""
MAIN = """fn main() {
    let tools = crewmaster::catalog().unwrap().export(crewmaster::Format::Mcp).unwrap();
    println!("{}", serde_json::json!(tools));
}
"""


def formatting_differences(root: Path) -> int:
    run = subprocess.run(["cargo", "fmt", "--check"], cwd=root, capture_output=True, text=True, check=False)
    assert "error" not in run.stderr, run.stderr
    return run.stdout.count("Diff in ")


def catalog(diff: str, folder: Path) -> Path:
    """Compiles the attributes that a diff adds, each on an empty function, and saves their list of tools."""
    # A doc comment may go above an attribute that was there, and so be apart from its action.
    lines = [line[1:] for line in diff.splitlines() if line.startswith("+") and not line.startswith("+++")]
    added = re.sub(
        r"^\s*#\[crewmaster::dispatch.*?\]$(?<![^)h]\])", "", "\n".join(lines), flags=re.DOTALL | re.MULTILINE
    )
    actions = re.split(r"(?<=\])\n(?=\s*(?:///|#\[crewmaster::action))", added)
    functions = [f"{action}\nfn _action_{index}() {{}}\n" for index, action in enumerate(actions)]
    (folder / "src").mkdir(parents=True)
    (folder / "Cargo.toml").write_text(MANIFEST)
    (folder / "Cargo.lock").write_text((REPOSITORY / "Cargo.lock").read_text())
    (folder / "src/main.rs").write_text("".join(functions) + MAIN)
    with (folder / "tools.json").open("w") as tools:
        subprocess.run(["cargo", "run", "-q"], cwd=folder, env=CARGO, stdout=tools, check=True)
    return folder / "tools.json"


def breaks(old: Path, new: Path) -> bool:
    command: list[str | Path] = ["cargo", "run", "-q", "-p", "crewmaster-cli", "--", "diff", old, new]
    return subprocess.run(command, cwd=REPOSITORY, env=CARGO, check=False).returncode != 0


def measure(crate: Crate, scratch: Path) -> None:
    root = unpack(crate, scratch)
    before = formatting_differences(root)
    exact = drift_check("adopt", root, "--exact", "--dry-run", *crate.options)["diff"]
    plain = drift_check("adopt", root, *crate.options)["diff"]
    new = formatting_differences(root) - before
    lists = catalog(exact, scratch / "exact"), catalog(plain, scratch / "plain")
    is_broken = breaks(*lists) or breaks(*reversed(lists))
    lines, exact_lines = (len(re.findall(r"^\+(?!\+\+)", diff, re.MULTILINE)) for diff in (plain, exact))
    print(f"{crate.name}: {lines} lines ({exact_lines} with --exact), {new} new differences, breaking: {is_broken}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", help="default: all")
    options = parser.parse_args()
    build()
    for crate in (crate for crate in CRATES if not options.crates or crate.name in options.crates):
        with tempfile.TemporaryDirectory() as scratch:
            measure(crate, Path(scratch))


if __name__ == "__main__":
    main()
