"""nDCG@5 of `crewmaster search`: `quality.py CREWMASTER FOLDER..`, each folder with tools.json and queries.jsonl."""

import json
import math
import statistics
import subprocess
import sys
from pathlib import Path


def ndcg(found: list[str], relevant: list[str]) -> float:
    gain = sum(1 / math.log2(rank + 2) for rank, name in enumerate(found) if name in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(5, len(relevant))))


def score(command: str, folder: Path) -> float:
    queries = folder / "queries.jsonl"
    answers = subprocess.check_output([command, "search", folder / "tools.json", "--queries", queries]).splitlines()
    pairs = zip(answers, queries.read_bytes().splitlines(), strict=True)
    return 100 * statistics.mean(
        ndcg(json.loads(found)["tools"], json.loads(asked)["relevant"]) for found, asked in pairs
    )


if __name__ == "__main__":
    scores = {Path(folder).name: score(sys.argv[1], Path(folder)) for folder in sys.argv[2:]}
    scores["mean"] = statistics.mean(scores.values())
    print(", ".join(f"{name} {value:.1f}" for name, value in scores.items()))
