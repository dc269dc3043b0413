"""Each engine's own loop, which yields greedy tokens for a prompt of ids."""

import ctypes
import json
from collections.abc import Callable, Iterator
from importlib import metadata

import numpy as np

from benchmarks.language import files
from benchmarks.results import WEFT

Generate = Callable[[list[int]], Iterator[int]]
# Room for the longest prompt and what follows it.
_CONTEXT = 2304


def _weft(name: str, threads: int) -> Generate:
    import weft

    generator = weft.Generator(files.genai_folder(name), threads=threads)
    return lambda prompt: generator.generate(prompt, stop=())


def _genai(name: str, threads: int) -> Generate:
    import onnxruntime_genai as genai

    config = genai.Config(str(files.genai_folder(name)))
    config.clear_providers()
    options = {"decoder": {"session_options": {"intra_op_num_threads": threads}}}
    config.overlay(json.dumps({"model": options}))
    model = genai.Model(config)
    settings = genai.GeneratorParams(model)
    settings.set_search_options(do_sample=False, min_length=_CONTEXT, max_length=_CONTEXT)
    generator = genai.Generator(model, settings)

    def generate(prompt: list[int]) -> Iterator[int]:
        generator.rewind_to(0)
        generator.append_tokens(np.array(prompt, np.int32))
        while True:
            generator.generate_next_token()
            yield int(generator.get_next_tokens()[0])

    return generate


_Log = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p)
_IGNORE_LOG = _Log(lambda *_: None)


def _llama_cpp(name: str, threads: int) -> Generate:
    import llama_cpp as llama

    llama.llama_log_set(_IGNORE_LOG, None)
    llama.llama_backend_init()
    path = bytes(files.gguf_file(name))
    model = llama.llama_model_load_from_file(path, llama.llama_model_default_params())
    settings = llama.llama_context_default_params()
    settings.n_ctx = settings.n_batch = _CONTEXT
    settings.n_threads = settings.n_threads_batch = threads
    context = llama.llama_init_from_model(model, settings)
    vocabulary = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))

    def generate(prompt: list[int]) -> Iterator[int]:
        llama.llama_memory_clear(llama.llama_get_memory(context), False)
        tokens = prompt
        while True:
            ids = (llama.llama_token * len(tokens))(*tokens)
            if status := llama.llama_decode(context, llama.llama_batch_get_one(ids, len(tokens))):
                raise RuntimeError(f"llama_decode gave {status}")
            logits = np.ctypeslib.as_array(llama.llama_get_logits_ith(context, -1), [vocabulary])
            tokens = [int(logits.argmax())]
            yield tokens[0]

    return generate


SIDES: dict[str, Callable[[str, int], Generate]] = {
    WEFT: _weft,
    "llama.cpp": _llama_cpp,
    "onnxruntime-genai": _genai,
}


def version(side: str) -> str | None:
    return None if side == WEFT else metadata.version(side.replace("llama.cpp", "llama-cpp-python"))
