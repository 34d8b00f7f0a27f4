"""Prints onnxruntime's mean-pooled vector for each text: `embed.py MODEL_FOLDER JSON_LIST`."""

import json
import sys

import numpy as np
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

tokenizer = Tokenizer.from_file(f"{sys.argv[1]}/tokenizer.json")
tokenizer.no_padding()
session = InferenceSession(f"{sys.argv[1]}/onnx/model_quantized.onnx")


def embed(text: str) -> list[float]:
    ids = np.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return list(map(float, session.run(None, inputs)[0][0].mean(axis=0)))


print(json.dumps([embed(text) for text in json.loads(sys.argv[2])]))
