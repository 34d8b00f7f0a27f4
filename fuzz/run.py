"""Fuzzes on stable Rust, from seeds among the tests: `run.py SECONDS TARGET..`. Findings go to fuzz/target/TARGET."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
COVERAGE = ["level=4", "inline-8bit-counters", "pc-table", "trace-compares"]
# The grammar runs on the compiler's stack, so input that is short keeps syn from overflowing ours.
LONGEST = {"expression": 1024, "arguments": 2048, "catalog": 2048, "grammar": 512, "analysis": 4096}


def texts(pattern: str) -> str:
    return "\n".join(path.read_text() for path in sorted(ROOT.glob(pattern)))


def recursive_unions() -> list[str]:
    """A recursive enum in each way of tagging, with a deep value whose leaf needs repair."""
    tree = {"$ref": "#/$defs/t"}

    def variant(properties: dict[str, object], *required: str) -> dict[str, object]:
        return {"properties": properties, "required": required, "additionalProperties": False}

    internal = [variant({"op": {"const": op}, "of": {"items": tree}}, "op") for op in "abc"]
    external = [variant({op: tree}, op) for op in "abc"]
    untagged = [{"type": "object", "properties": {"a": tree, key: {"type": "null"}}} for key in "bc"]
    enums: list[tuple[str, list[Any], str, str]] = [
        ("oneOf", internal, '{"op":"a","of":[', "]}"),
        ("oneOf", external, '{"b":', "}"),
        ("anyOf", untagged, '{"a":', "}"),
    ]
    found = []
    for keyword, variants, opening, closing in enums:
        options = [{"type": "object"} | option for option in variants] + [{"type": "integer"}]
        schema = json.dumps({"properties": {"t": tree}, "$defs": {"t": {keyword: options}}}, separators=(",", ":"))
        found += [f'{schema}\n{{"t":{opening * 24}{leaf}{closing * 24}}}' for leaf in ['"1"', '"x"', "1.0"]]
    return found


def seeds(target: str) -> list[str]:
    arguments = json.loads(texts("tests/cases/arguments.json"))
    actions = json.loads(texts("examples/fabric/tools.json"))["manifests"][0]["actions"]
    nested = {"$defs": {"a": {"anyOf": [{"$ref": "#/$defs/b"}, {"const": 1}]}, "b": {"items": {"$ref": "#/$defs/a"}}}}
    schemas = [case["schema"] for case in arguments] + [nested | {"properties": {"a": {"$ref": "#/$defs/a"}}}]
    return {
        "expression": [case["body"] for case in json.loads(texts("tests/cases/expressions.json"))],
        "arguments": [f"{json.dumps(case['schema'])}\n{case['arguments']}" for case in arguments]
        + [f'{json.dumps(schemas[-1])}\n{{"a": [["1"]]}}']
        + recursive_unions(),
        "catalog": [json.dumps([{"name": "t", "inputSchema": schema}]) for schema in schemas]
        + [json.dumps({"format": 1, "manifests": [{"actions": [action]}]}) for action in actions],
        "grammar": [
            f"{head} {{}}" for head in re.findall(r"#\[(?:crewmaster::|tool).*?fn [^{]*", texts("tests/*/*.rs"), re.S)
        ],
        "analysis": [
            source for source in re.split(r"(?m)^(?:===|---) .*\n", texts("drift-check/tests/cases/**/*.txt")) if source
        ],
    }[target]


def main(seconds: str, *targets: str) -> None:
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    flags = ["-Cpasses=sancov-module", *(f"-Cllvm-args=-sanitizer-coverage-{flag}" for flag in COVERAGE)]
    # RUSTFLAGS replaces the flags in .cargo/config.toml.
    flags.append("--cfg=drift_check_fuzzing")
    build = ["cargo", "build", "--quiet", "--release", "--target", host]
    subprocess.run(build, cwd=ROOT / "fuzz", env=os.environ | {"RUSTFLAGS": " ".join(flags)}, check=True)
    for target in targets:
        folder = ROOT / "fuzz/target" / target
        (folder / "corpus").mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds(target)):
            (folder / "corpus" / str(index)).write_text(seed)
        limits = [f"-max_total_time={seconds}", f"-max_len={LONGEST[target]}", "-timeout=10", "-rss_limit_mb=1024"]
        program = ROOT / f"fuzz/target/{host}/release/crewmaster-fuzz"
        command: list[str | Path] = [program, *limits, "-close_fd_mask=1", "corpus"]
        subprocess.run(command, cwd=folder, env=os.environ | {"FUZZ": target}, check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
