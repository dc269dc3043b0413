"""Continues a text with DistilGPT2, and checks that ONNX Runtime picks the same tokens."""

import subprocess
import sys

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from benchmarks.models import catalog
from benchmarks.results import ROOT

NAME = "distilbert/distilgpt2"
COUNT = 40


def with_weft(prompt: list[int]) -> list[int]:
    command = [ROOT / "bazel-bin/examples/decode", catalog.cached_path(NAME), COUNT, *prompt]
    return [int(word) for word in subprocess.check_output(list(map(str, command))).split()]


def with_onnx_runtime(prompt: list[int]) -> list[int]:
    session = onnxruntime.InferenceSession(catalog.cached_path(NAME))
    names = [port.name for port in session.get_inputs()]
    cache = [np.zeros((1, 12, 0, 64), np.float32)] * (len(names) - 1)
    picked: list[int] = []
    while len(picked) < COUNT:
        feeds = dict(zip(names, [np.array([picked[-1:] or prompt]), *cache], strict=True))
        logits, *cache = session.run(None, feeds)
        picked.append(int(logits[0, -1].argmax()))
    return picked


def main() -> None:
    tokenizer = Tokenizer.from_pretrained(NAME)
    prompt = tokenizer.encode(
        " ".join(sys.argv[1:]) or "Once upon a time, in a small village by the sea,"
    ).ids
    picked = with_weft(prompt)
    print(tokenizer.decode(prompt + picked))
    if picked != with_onnx_runtime(prompt):
        sys.exit("ONNX Runtime picks other tokens")
    print(f"ONNX Runtime picks the same {COUNT} tokens.", file=sys.stderr)


if __name__ == "__main__":
    main()
