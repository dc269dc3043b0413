"""Writes each model as a folder for ONNX Runtime GenAI and Weft, and as a file for llama.cpp."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from benchmarks.results import BenchmarkError

_SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The layers of Llama 3.2 1B. With SmolLM2's vocabulary, they make 1.07 billion weights.
_BILLION = {
    "hidden_size": 2048,
    "intermediate_size": 8192,
    "num_hidden_layers": 16,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "head_dim": 64,
}
_FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "weft" / "language"


class Recipe(NamedTuple):
    precision: str
    """As GenAI's builder calls it."""
    gguf_type: str
    is_seeded: bool = False


RECIPES = {
    "smollm2-int4": Recipe("int4", "Q4_0"),
    "smollm2-int8": Recipe("int8", "Q8_0"),
    "smollm2-f16": Recipe("fp16", "F16"),
    "smollm2-f32": Recipe("fp32", "F32"),
    "billion-int4": Recipe("int4", "Q4_0", is_seeded=True),
}


def genai_folder(name: str) -> Path:
    return _FOLDER / name / "onnx"


def gguf_file(name: str) -> Path:
    return _FOLDER / name / "model.gguf"


@contextlib.contextmanager
def _checkpoint(recipe: Recipe) -> Iterator[Path]:
    from huggingface_hub import snapshot_download

    smol = Path(snapshot_download(_SMOL, allow_patterns=["*.json", "*.safetensors"]))
    if not recipe.is_seeded:
        yield smol
        return
    import torch
    import transformers

    with tempfile.TemporaryDirectory(dir=_FOLDER) as folder:
        torch.manual_seed(0)
        config = transformers.AutoConfig.from_pretrained(smol, **_BILLION)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(smol).save_pretrained(folder)
        yield Path(folder)


def _write_genai(checkpoint: Path, precision: str, folder: Path) -> None:
    builder = resources.files("onnxruntime_genai") / "models" / "builder.py"
    command = [sys.executable, str(builder), "-i", checkpoint, "-o", folder, "-p", precision]
    # The builder has no recipe for f16 on a CPU, and would leave out GroupQueryAttention.
    command += ["-e", "cuda" if precision == "fp16" else "cpu", "-c", folder.with_name("cache")]
    command += ["--extra_options", "hf_token=false"]
    built = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if built.returncode != 0:
        raise BenchmarkError(f"GenAI's builder failed:\n{built.stderr[-2000:]}")


def _write_gguf(checkpoint: Path, type_name: str, path: Path) -> None:
    """Every matrix gets that type, as in the ONNX file. There is no tokenizer."""
    import gguf
    import safetensors.torch

    config = json.loads((checkpoint / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in safetensors.torch.load_file(checkpoint / "model.safetensors").items():
        if count := heads.get(name.split(".")[-2]):
            # llama.cpp rotates neighbours, where the checkpoint pairs the halves of a head.
            tensor = tensor.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
        kind = gguf.GGMLQuantizationType[type_name if tensor.ndim == 2 else "F32"]
        stored = gguf.quantize(tensor.float().numpy(), kind)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def write(name: str) -> None:
    """Does nothing if the files are there."""
    if gguf_file(name).exists():
        return
    recipe = RECIPES[name]
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with _checkpoint(recipe) as checkpoint, tempfile.TemporaryDirectory(dir=_FOLDER) as scratch:
        both = Path(scratch, name)
        _write_genai(checkpoint, recipe.precision, both / genai_folder(name).name)
        _write_gguf(checkpoint, recipe.gguf_type, both / gguf_file(name).name)
        shutil.move(both, _FOLDER / name)


if __name__ == "__main__":
    write(sys.argv[1])
