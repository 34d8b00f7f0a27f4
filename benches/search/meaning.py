"""Search by meaning beside onnxruntime: `meaning.py CREWMASTER MODEL_FOLDER DATA_FOLDER THREADS`.

Our times are those of whole runs of the command. The peer's leave out starting Python and loading the model.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

ROUNDS = 3
QUERIES = 300
BATCH = 32


class Peer:
    def __init__(self, model: str, threads: int) -> None:
        self.tokenizer = Tokenizer.from_file(f"{model}/tokenizer.json")
        self.tokenizer.enable_padding()
        options = SessionOptions()
        options.intra_op_num_threads = threads
        self.session = InferenceSession(f"{model}/onnx/model_quantized.onnx", options)

    def embed(self, texts: list[str]) -> Vectors:
        encoded = self.tokenizer.encode_batch(texts)
        ids, mask = np.array([text.ids for text in encoded]), np.array([text.attention_mask for text in encoded])
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        sums = (self.session.run(None, inputs)[0] * mask[:, :, None].astype(np.float32)).sum(axis=1)
        return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))

    def index(self, texts: list[str], batch: int, workers: int) -> Vectors:
        """Texts of like length share a batch, so that little of it is padding."""
        texts = sorted(texts, key=len)
        batches = [texts[start : start + batch] for start in range(0, len(texts), batch)]
        with ThreadPoolExecutor(workers) as pool:
            return np.vstack(list(pool.map(self.embed, batches)))

    def search(self, vectors: Vectors, queries: list[list[str]], batch: int) -> None:
        """Each query is a list of parts, and a tool gets the cosine of its nearest part."""
        for parts in queries:
            embedded = np.vstack([self.embed(parts[start : start + batch]) for start in range(0, len(parts), batch)])
            np.argpartition(-np.einsum("ij,kj->ik", vectors, embedded).max(axis=1), 5)


def sentences(query: str) -> list[str]:
    """The parts of a query that crewmaster embeds."""
    return [part.strip() for part in re.split(r"(?<=[?!;\n])|(?<=\. )", query) if re.search(r"\w", part)]


def text_of(tool: dict[str, Any]) -> str:
    """The text that crewmaster embeds for a tool."""
    spaced = partial(re.sub, r"_|(?<=[a-z])(?=[A-Z])", " ")
    parameters = ", ".join(map(spaced, tool["input_schema"].get("properties", {})))
    return f"{spaced(tool['name'])}: {tool['description']} {parameters}"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    command, model, data, threads = sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[4])
    os.environ |= {"RTEN_NUM_THREADS": str(threads), "TOKENIZERS_PARALLELISM": "false"}
    texts = [text_of(tool) for tool in json.loads((data / "tools.json").read_bytes())]
    lines = (data / "queries.jsonl").read_bytes().splitlines(keepends=True)[:QUERIES]
    queries = [json.loads(line)["query"] for line in lines]
    shared, single = Peer(model, threads), Peer(model, 1)
    vectors = shared.index(texts, BATCH, 1)

    def run(cache: str, count: int) -> None:
        words = [command, "search", str(data / "tools.json"), "--queries", "-", "--model", model, "--cache", cache]
        subprocess.run(words, input=b"".join(lines[:count]), capture_output=True, check=True)

    best: dict[str, float] = {}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as cache:
            jobs: list[tuple[str, Callable[[], object]]] = [
                ("cold", partial(run, cache, 1)),
                ("warm", partial(run, cache, 1)),
                ("queries", partial(run, cache, len(lines))),
                # The peer works both in batches and one text at a time, and its faster way counts.
                ("peer index", partial(shared.index, texts, BATCH, 1)),
                ("peer index", partial(single.index, texts, 1, threads)),
                ("the same sentences", partial(shared.search, vectors, list(map(sentences, queries)), BATCH)),
                ("the same sentences", partial(shared.search, vectors, list(map(sentences, queries)), 1)),
                ("the query whole", partial(shared.search, vectors, [[query] for query in queries], 1)),
            ]
            for name, job in jobs:
                best[name] = min(best.get(name, float("inf")), seconds(job))
    own = (best["queries"] - best["warm"]) / (len(lines) - 1)
    print(f"{len(texts)} tools, {threads} threads; a warm start takes {best['warm']:.2f} s")
    cold, peer_index = best["cold"], best["peer index"]
    print(f"indexing: {cold:.2f} s, onnxruntime {peer_index:.2f} s, ratio {cold / peer_index:.2f}")
    for way in ["the same sentences", "the query whole"]:
        peer = best[way] / len(lines)
        print(f"a query: {own * 1e3:.2f} ms, onnxruntime on {way} {peer * 1e3:.2f} ms, ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
