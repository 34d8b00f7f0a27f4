"""nDCG@5 of `crewmaster search`: `quality.py CREWMASTER FOLDER.. [-- FLAG..]`.

Each folder has tools.json and queries.jsonl. The flags, such as `--model minilm`, go to the command.
"""

import json
import math
import statistics
import subprocess
import sys
from pathlib import Path


def arguments() -> tuple[list[str], list[Path]]:
    """The search command with its flags, and the paths on our own command line."""
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    return [words[0], "search", *words[end + 1 :]], [Path(word) for word in words[1:end]]


def search(command: list[str], tools: Path, queries: list[str]) -> list[list[str]]:
    lines = "".join(json.dumps({"query": query}) + "\n" for query in queries)
    answers = subprocess.check_output([*command, tools, "--queries", "-"], input=lines.encode())
    return [json.loads(line)["tools"] for line in answers.splitlines()]


def ndcg(found: list[str], relevant: list[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, name in enumerate(found) if name in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(5, len(relevant))))


def main() -> None:
    command, folders = arguments()
    scores = []
    for folder in folders:
        cases = [json.loads(line) for line in (folder / "queries.jsonl").read_bytes().splitlines()]
        answers = search(command, folder / "tools.json", [case["query"] for case in cases])
        pairs = zip(answers, cases, strict=True)
        scores.append(100 * statistics.mean(ndcg(found, case["relevant"]) for found, case in pairs))
        print(f"{folder.name} {scores[-1]:.1f}; {answers.count([])} of {len(cases)} queries found nothing")
    print(f"mean {statistics.mean(scores):.1f}")


if __name__ == "__main__":
    main()
