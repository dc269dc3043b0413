"""SmolLM2 from ONNX Runtime GenAI's builder gives ONNX Runtime's tokens and perplexity."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import weft
import weft.onnxruntime
from benchmarks.language import files

TEXT = Path("/usr/share/common-licenses/GPL-3")


def folder_of(name):
    files.write(name)
    return files.genai_folder(name)


def all_logits(engine, folder, tokens):
    session = engine.InferenceSession(folder / "model.onnx", providers=["CPUExecutionProvider"])
    feed = {"input_ids": np.int64([tokens]), "attention_mask": np.ones((1, len(tokens)), np.int64)}
    for port in session.get_inputs()[2:]:
        feed[port.name] = np.empty((1, 3, 0, 64), "f2" if "16" in port.type else "f4")
    return session.run(["logits"], feed)[0][0].astype(float)


@pytest.mark.parametrize(("name", "tie"), [("smollm2-f32", 1e-3), ("smollm2-f16", 0.1)])
def test_200_greedy_tokens(name, tie):
    generator = weft.Generator(folder_of(name))
    prompt = generator.encode("Once upon a time")
    tokens = list(generator.generate(prompt, max_tokens=200, stop=()))
    logits = all_logits(onnxruntime, folder_of(name), prompt + tokens[:-1])[len(prompt) - 1 :]
    behind = logits.max(axis=1) - logits[range(200), tokens]
    print(f"{name}: {(behind == 0).sum()} of 200 are equal; the largest gap is {behind.max():.3g}")
    assert behind.max() <= tie


@pytest.mark.parametrize("name", ["smollm2-int4", "smollm2-int8"])
def test_perplexity(name):
    tokens = weft.Generator(folder_of(name)).encode(TEXT.read_text())[:1024]

    def perplexity(engine):
        logits = all_logits(engine, folder_of(name), tokens[:-1])
        return np.exp(np.mean(np.log(np.exp(logits).sum(axis=1)) - logits[range(1023), tokens[1:]]))

    own, peer = perplexity(weft.onnxruntime), perplexity(onnxruntime)
    print(f"{name}: {own:.4g} against {peer:.4g}")
    assert own == pytest.approx(peer, rel=0.01)
