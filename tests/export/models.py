"""Exports a benchmark's model, and compares it with the original on ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime

import weft
from benchmarks.models import compare, workloads
from benchmarks.results import BenchmarkError
from tests.export.cases import Verdict

NAMES = list(workloads.TIMED)


def _run(path, feed):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(path, options)
    names = [port.name for port in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def judge(name, scratch):
    """The tolerances are those of `./dev bench`."""
    workload, path = workloads.prepare(name, scratch), scratch / "exported.onnx"
    try:
        weft.export_onnx(weft.ir.load(workload.model), path)
    except weft.UnsupportedError as error:
        return Verdict.REFUSED, str(error).partition("cannot export ")[2].strip()
    onnx.checker.check_model(path, full_check=True)
    feed = {name: np.load(file) for name, file in workload.inputs.items()}
    got, want = _run(path, feed), _run(workload.model, feed)
    try:
        if workload.original:
            compare.check_narrow_outputs("the export", got, want, _run(workload.original, feed))
        else:
            compare.check_outputs("the export", got, want)
    except BenchmarkError as error:
        return Verdict.FAILED, str(error)
    return Verdict.AS_ORIGINAL, ""
