"""Times the crewmaster command on 10,000 and on 100,000 generated tools."""

import json
import resource
import subprocess
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
COMMANDS = [
    "export {old} --to openai --strict",
    "export {old} --to html",
    "lint {old} --for anthropic",
    "diff {old} {new}",
]


def tools(count: int, most: int) -> str:
    properties = {
        "query": {"type": "string", "description": "What to find."},
        "limit": {"type": "integer", "maximum": most},
    }
    schema = {"type": "object", "properties": properties, "required": ["query"]}
    return json.dumps(
        [{"name": f"t{n}", "description": f"Search shelf {n}.", "inputSchema": schema} for n in range(count)]
    )


def cpu_seconds(arguments: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([REPOSITORY / "target/release/crewmaster", *arguments], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    subprocess.run(["cargo", "build", "-q", "--release", "-p", "crewmaster-cli"], cwd=REPOSITORY, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        sizes = [{side: Path(scratch, f"{side}{count}") for side in ("old", "new")} for count in (10_000, 100_000)]
        for files, count in zip(sizes, (10_000, 100_000), strict=True):
            files["old"].write_text(tools(count, 50))
            files["new"].write_text(tools(count, 99))
        for command in COMMANDS:
            small, large = (
                min(cpu_seconds([word.format(**files) for word in command.split()]) for _ in range(3))
                for files in sizes
            )
            print(f"{command}: {small:.2f} s and {large:.2f} s, {large / small:.1f} times")


if __name__ == "__main__":
    main()
