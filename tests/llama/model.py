"""Writes a tiny Llama model whose weights are a script: `model.py OUT.gguf`.

Its attention is all zeros, so each token depends only on the one before. The chat template ends the prompt with a cue,
and the model says what follows that cue. So it answers the same on every machine, and tests the server alone.
"""

import itertools
import sys
from pathlib import Path

import gguf
import numpy as np

END = "<|im_end|>"
# Each line is a cue and the tokens that follow it, none of which may occur twice.
SCRIPT = [
    [
        "<|ask|>",
        '<tool_call>\n{"name": "request_capability", ',
        '"arguments": {"description": ',
        '"Celsius"}}\n</tool_call>',
    ],
    ["<|call|>", '<tool_call>\n{"name": "convert", ', '"arguments": {"celsius": ', "100}}\n</tool_call>"],
    ["<|answer|>", "It is ", "212 F."],
]
WIDTH = 32


def write(path: str) -> None:
    words = [END, *itertools.chain(*SCRIPT)]
    tokens = words + [f"<0x{byte:02X}>" for byte in range(256)]
    kinds = [gguf.TokenType.CONTROL] + [gguf.TokenType.USER_DEFINED] * (len(words) - 1) + [gguf.TokenType.BYTE] * 256

    # Each word has a dimension of its own. Bytes share that of the end, so a prompt with no cue gets an empty reply.
    embedding = np.zeros((len(tokens), WIDTH), np.float32)
    embedding[: len(words)] = np.eye(len(words), WIDTH)
    embedding[len(words) :, 0] = 1
    output = np.zeros_like(embedding)
    for line in [*SCRIPT, [END]]:
        for word, following in itertools.pairwise([*line, END]):
            output[words.index(following), words.index(word)] = 10

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(4096)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(1)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_eos_token_id(0)
    writer.add_bos_token_id(0)
    writer.add_unk_token_id(0)
    writer.add_add_bos_token(False)
    writer.add_chat_template(Path(__file__).with_name("template.jinja").read_text(encoding="utf-8"))
    writer.add_tensor("token_embd.weight", embedding)
    writer.add_tensor("output.weight", output)
    for name in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"]:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]:
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    write(sys.argv[1])
