"""Embeds sentences with MiniLM, and prints how alike each pair is."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from benchmarks.models import catalog
from benchmarks.results import ROOT

NAME = "Xenova/all-MiniLM-L6-v2"
SENTENCES = ["A cat sleeps on the sofa.", "The kitten is napping.", "Interest rates rose today."]


def main() -> None:
    sentences = sys.argv[1:] or SENTENCES
    tokenizer = Tokenizer.from_pretrained(NAME)
    tokenizer.enable_padding()
    encoded = tokenizer.encode_batch(sentences)
    mask = np.array([each.attention_mask for each in encoded])
    inputs = {
        "input_ids": np.array([each.ids for each in encoded]),
        "attention_mask": mask,
        "token_type_ids": np.zeros_like(mask),
    }
    with tempfile.TemporaryDirectory() as folder:
        command = [str(ROOT / "bazel-bin/weft"), "run", str(catalog.cached_path(NAME))]
        for name, array in inputs.items():
            np.save(Path(folder) / name, array)
            command += ["--input", f"{name}={folder}/{name}.npy"]
        subprocess.run([*command, "--output-dir", folder], check=True, stdout=subprocess.DEVNULL)
        tokens = np.load(Path(folder) / "last_hidden_state.npy")

    # A sentence points in the mean direction of its tokens.
    vectors = (tokens * mask[..., None]).sum(axis=1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for sentence, likeness in zip(sentences, vectors @ vectors.T, strict=True):
        print(*(f"{value:5.2f}" for value in likeness), sentence)


if __name__ == "__main__":
    main()
