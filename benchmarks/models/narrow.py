"""Makes the quantised and 16-bit forms of the models with ONNX Runtime's own tools.

Each tool runs with its defaults, as it would for someone who follows its documentation.
"""

import dataclasses
import functools
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import onnx

from benchmarks.models import catalog


def _published(name: str, path: Path) -> None:
    import huggingface_hub

    shutil.copyfile(huggingface_hub.hf_hub_download(name, "onnx/model_quantized.onnx"), path)


def _original(name: str) -> onnx.ModelProto:
    model = onnx.load(catalog.cached_path(name))
    # The quantiser transposes weights, and would then find their recorded shapes stale.
    del model.graph.value_info[:]
    return model


def _f16(name: str, path: Path) -> None:
    from onnxruntime.transformers import float16, onnx_model

    model = onnx_model.OnnxModel(
        float16.convert_float_to_float16(_original(name), keep_io_types=True)
    )
    model.topological_sort()
    onnx.save(model.model, path)


def _four_bits(name: str, path: Path) -> None:
    from onnxruntime.quantization import matmul_nbits_quantizer

    quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(
        _original(name), block_size=32, is_symmetric=True
    )
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


def _dynamic(name: str, path: Path) -> None:
    from onnxruntime import quantization

    quantization.quantize_dynamic(_original(name), path)


def quantize_statically(name: str, path: Path, form: str = "QDQ") -> None:
    from onnxruntime import quantization

    batches = iter([catalog.find(name).make_inputs({})])

    class Reader:
        def get_next(self) -> Any:
            return next(batches, None)

    quantization.quantize_static(
        _original(name),
        path,
        Reader(),
        quant_format=quantization.QuantFormat.from_string(form),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )


@dataclasses.dataclass(frozen=True)
class Narrow:
    original: str  # The model in f32, or the workload that runs it.
    make: Callable[[str, Path], None]


WORKLOADS = {
    "minilm-int8": Narrow("minilm-128", _published),
    "minilm-f16": Narrow("minilm-128", _f16),
    "minilm-int4": Narrow("minilm-128", _four_bits),
    "distilbert-int8": Narrow("distilbert-128", _dynamic),
    "whisper-int8": Narrow("openai/whisper-tiny", _dynamic),
    "vit-int4": Narrow("google/vit-base-patch16-224", _four_bits),
    "resnet-18-qdq": Narrow("timm/resnet18.a1_in1k", quantize_statically),
    "resnet-50-qdq": Narrow("microsoft/resnet-50", quantize_statically),
    "mobilenet-v3-qdq": Narrow("mobilenet-v3", quantize_statically),
}


def cached(workload: str, model: str) -> Path:
    """The file of `workload`, which is made from the cached `model` if it is missing."""
    return catalog.made_once(workload, functools.partial(WORKLOADS[workload].make, model))
