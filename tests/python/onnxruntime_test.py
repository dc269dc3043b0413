"""`weft.onnxruntime`. A test that takes `ort` runs on the real ONNX Runtime too."""

import concurrent.futures
import json
import os
import queue
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

import weft
import weft.onnxruntime as ours

X = np.array([[1, 2], [3, 4], [5, 6]], np.float32)
W = np.array([10, 100], np.float32)
SCALE = """(float[batch, 2] x) => (float[batch, 2] y, float[batch, 2] z) <float[2] w = {10, 100}>
           { y = Mul(x, w)  z = Neg(x) }"""
COUNT = """(int64 n) => (float total) <float one = {1}, bool yes = {1}> {
  total = Loop(n, yes, one) <body = step (int64 i, bool go, float s) => (bool on, float t)
                             { on = Identity(go)  t = Cos(s) }> }"""


def parse(graph):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18]> main {graph}')


def session_of(ort, graph=SCALE, options=None, **keywords):
    model = parse(graph) if isinstance(graph, str) else graph
    return ort.InferenceSession(model.SerializeToString(), options, **keywords)


def errors_of(ort):
    return ort.capi.onnxruntime_pybind11_state


def described(ports):
    return [(port.name, port.type, port.shape) for port in ports]


@pytest.fixture(params=[onnxruntime, ours], ids=["onnxruntime", "weft"])
def ort(request):
    return request.param


def test_it_is_the_session_of_weft():
    assert weft.InferenceSession is ours.InferenceSession


def test_enumerations_and_defaults_are_the_same():
    for name in ["ExecutionMode", "ExecutionOrder", "GraphOptimizationLevel", "OrtMemType"]:
        members = [getattr(ort, name).__members__ for ort in (onnxruntime, ours)]
        assert {name: int(value) for name, value in members[0].items()} == dict(members[1])
    for theirs, mine in [
        (onnxruntime.SessionOptions(), ours.SessionOptions()),
        (onnxruntime.RunOptions(), ours.RunOptions()),
    ]:
        for name in dir(theirs):
            value = getattr(theirs, name)
            if not name.startswith("_") and not callable(value):
                assert getattr(mine, name) == getattr(value, "value", value), name


def test_run_gives_the_outputs_that_are_named(ort):
    session = session_of(ort)
    for feed in (X, X.tolist(), np.asfortranarray(X), ort.OrtValue.ortvalue_from_numpy(X)):
        assert_array_equal(session.run(["z", "y"], {"x": feed}), [-X, X * W], strict=True)
    assert_array_equal(session.run([], {"x": X, "unset": None}), [X * W, -X])


@pytest.mark.parametrize("name", ["m", "m.bin", "é m.ONNX.1", "m.so", "m.weft", "m.pt", "m.a"])
def test_a_model_may_have_any_name(ort, name, tmp_path):
    (tmp_path / name).write_bytes(parse(SCALE).SerializeToString())
    for path in (tmp_path / name, str(tmp_path / name)):
        assert_array_equal(ort.InferenceSession(path).run(["y"], {"x": X})[0], X * W)


@pytest.mark.parametrize(
    "graph",
    [
        "(float[n, ?, 3] x) => (float[n, ?, 3] y) { y = Relu(x) }",
        "(float[n, 3] x) => (float[rows, columns] y) { y = Relu(x) }",
        "(float[n, 3] x) => (float[?, ?] y) { y = Relu(x) }",
        "(float[n, 3] x) => (float[n] y) { y = Relu(x) }",
        "(float[2, 3] x) => (float[2, 4] y) { y = Relu(x) }",
        "(float[n, 3] x) => (float[] y) { y = Relu(x) }",
        "(float[n, 3] x) => (float[?, 3] y) { y = Concat<axis = 0>(x, x) }",
        "(float[n, 3] x) => (int64[2, found] y) { y = NonZero(x) }",
        "(float[-1, 3] x, bool s) => (int64[2] y, bool t) { y = Shape(x)  t = Not(s) }",
        "(float16[2] x, float16[2] w) => (float16[2] y) <float16[2] w = {0, 0}> { y = Add(x, w) }",
    ],
)
def test_shapes_are_reported_alike(graph):
    theirs, mine = session_of(onnxruntime, graph), session_of(ours, graph)
    for ask in ("get_inputs", "get_outputs", "get_overridable_initializers"):
        assert described(getattr(mine, ask)()) == described(getattr(theirs, ask)())


def test_what_exporters_write_beyond_the_specification_runs(ort):
    stale = session_of(ort, "(float[n, 2] x) => (float[n] y) { y = Neg(x) }")
    assert_array_equal(stale.run(None, {"x": X})[0], -X)
    stft = """(float[1, n] x) => (float[1, ?, 2, 2] y) <int64 two = {2}>
              { y = STFT(x, two, "", two) }"""
    spectra = session_of(ort, stft).run(None, {"x": X.reshape(1, 6)})[0]
    np.testing.assert_allclose(spectra[0] @ [1, 1j], np.fft.rfft(X), atol=1e-5)


def test_metadata_is_reported_alike_from_the_cache_too():
    model = parse(SCALE)
    for _ in range(2):
        theirs = session_of(onnxruntime, model).get_modelmeta()
        for mine in [session_of(ours, model).get_modelmeta() for _ in ("compiled", "cached")]:
            assert vars(mine) == {n: getattr(theirs, n) for n in dir(theirs) if n[0] != "_"}
        model.producer_name, model.domain, model.model_version = "loom", "org.example", 3
        model.doc_string, model.graph.doc_string = "Scales.", "Twice."
        onnx.helper.set_model_props(model, {"character": 'é\n"\\\0文', "": "empty"})


def test_tuning_options_change_nothing(ort):
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_PARALLEL
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.set_denormal_as_zero", "0")
    session = session_of(ort, SCALE, options, disabled_optimizers=["ConstantFolding"])
    assert_array_equal(session.run(["y"], {"x": X})[0], X * W)
    assert session.get_session_options().intra_op_num_threads == 1
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"


def test_the_number_of_threads_is_heeded():
    graph = "(float[n, n] x) => (float[n, n] y) { y = MatMul(x, x) }"
    started = {}
    for threads in (1, 1, 5):
        options = ours.SessionOptions()
        options.intra_op_num_threads = threads
        before = set(Path("/proc/self/task").iterdir())
        session = session_of(ours, graph, options)
        session.run(None, {"x": np.ones((512, 512), np.float32)})
        started[threads] = len(set(Path("/proc/self/task").iterdir()) - before)
    assert started == {1: 0, 5: 4}


def test_options_that_would_change_results_are_refused():
    options, refused = ours.SessionOptions(), errors_of(ours).NotImplemented
    with pytest.raises(refused, match="subnormal"):
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
    with pytest.raises(refused, match="custom ops"):
        options.register_custom_ops_library("ops.so")
    with pytest.raises(refused, match="LoRA"):
        ours.RunOptions().add_active_adapter(object())


def test_free_dimensions_are_overridden(ort):
    model = parse("(float[batch, ?, n] x) => (float[batch, ?, n] y) { y = Neg(x) }")
    model.graph.input[0].type.tensor_type.shape.dim[1].denotation = "DATA_CHANNEL"
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("batch", 3)
    options.add_free_dimension_override_by_name("absent", 9)
    options.add_free_dimension_override_by_denotation("DATA_CHANNEL", 2)
    session = session_of(ort, model, options)
    assert session.get_inputs()[0].shape == session.get_outputs()[0].shape == [3, 2, "n"]
    assert_array_equal(session.run(None, {"x": X[..., None]})[0], -X[..., None])
    with pytest.raises(errors_of(ort).InvalidArgument):
        session.run(None, {"x": X[:2, :, None]})


def test_an_initializer_is_replaced_whatever_is_cached(ort):
    for weights in (W, W * 2, W * 3):
        options, value = ort.SessionOptions(), ort.OrtValue.ortvalue_from_numpy(weights)
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_initializer("w", value)
        assert_array_equal(session_of(ort, SCALE, options).run(["y"], {"x": X})[0], X * weights)


@pytest.mark.parametrize(
    "body",
    [
        "w = Constant<value = float[2] {1, 1}>()  y = Mul(x, w)",
        "w = Constant<value_floats = [1.0, 1.0]>()  y = Mul(x, w)",
        """y = If(c) <then_branch = a () => (float[3, 2] t) <float[2] w = {1, 1}> { t = Mul(x, w) },
                      else_branch = b () => (float[3, 2] e) { e = Neg(x) }>""",
    ],
)
def test_a_weight_is_replaced_wherever_it_is(ort, body):
    options, value = ort.SessionOptions(), ort.OrtValue.ortvalue_from_numpy(W)
    for name in ("w", "x", "absent"):
        options.add_initializer(name, value)
    session = session_of(ort, f"(float[3, 2] x, bool c) => (float[3, 2] y) {{ {body} }}", options)
    assert_array_equal(session.run(None, {"x": X, "c": np.array([True])})[0], X * W)


def test_an_external_initializer_must_replace_one(ort):
    options, value = ort.SessionOptions(), ort.OrtValue.ortvalue_from_numpy(W)
    options.add_external_initializers(["misspelt"], [value])
    with pytest.raises(errors_of(ort).Fail, match="misspelt"):
        session_of(ort, SCALE, options)


def test_bytes_find_external_data_only_in_the_folder_that_is_named(tmp_path, monkeypatch):
    model = parse(SCALE)
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(W, "w"))
    onnx.save(
        model, tmp_path / "m.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    contents, options = (tmp_path / "m.onnx").read_bytes(), ours.SessionOptions()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(weft.Error, match="give the model's path"):
        ours.InferenceSession(contents)
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(tmp_path)
    )
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "m.onnx").write_bytes(contents)
    (-W).tofile(elsewhere / "w")
    for weights in (W, W * 2):
        weights.tofile(tmp_path / "w")
        for source in (contents, elsewhere / "m.onnx"):
            result = ours.InferenceSession(source, options).run(["y"], {"x": X})[0]
            assert_array_equal(result, X * weights)


def test_the_optimized_model_loads(ort, tmp_path):
    options = ort.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "optimized.onnx")
    session_of(ort, SCALE, options)
    again = ort.InferenceSession(options.optimized_model_filepath)
    assert_array_equal(again.run(["y"], {"x": X})[0], X * W)


def test_profiling_writes_a_trace(ort, tmp_path):
    options = ort.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "trace")
    session = session_of(ort, SCALE, options)
    session.run(None, {"x": X})
    events = json.loads(Path(session.end_profiling()).read_text())
    assert [event["name"] for event in events].count("model_run") == 1


def test_providers_are_names_or_tuples(ort):
    cpu = "CPUExecutionProvider"
    assert cpu in ort.get_available_providers()
    for providers in (
        [],
        cpu,
        {cpu},
        [cpu],
        (cpu,),
        [(cpu, None)],
        [(cpu, {"arena_extend_strategy": "kSameAsRequested"})],
    ):
        assert session_of(ort, providers=providers).get_providers() == [cpu]
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = session_of(ort, providers=[("CUDAExecutionProvider", {"device_id": 0}), cpu])
    assert session.get_provider_options() == {cpu: {}}


def test_faults_of_loading_have_their_exceptions(ort, tmp_path):
    errors, contents = errors_of(ort), parse(SCALE).SerializeToString()
    with pytest.raises(errors.NoSuchFile):
        ort.InferenceSession(tmp_path / "absent")
    for damaged in (contents[:40], b"<html>Not found</html>"):
        (tmp_path / "m.bin").write_bytes(damaged)
        for source in (damaged, tmp_path / "m.bin"):
            with pytest.raises(errors.InvalidProtobuf):
                ort.InferenceSession(source)
    with pytest.raises(errors.InvalidGraph):
        session_of(ort, "(float[2] x) => (float[2] y) { y = Add(x) }")
    with pytest.raises(TypeError):
        ort.InferenceSession(3)


def test_faults_of_running_have_their_exceptions(ort):
    errors, session = errors_of(ort), session_of(ort)
    with pytest.raises(ValueError, match="missing"):
        session.run(None, {})
    for names, feed in [
        (["nope"], {"x": X}),
        (None, {"x": X, "nope": X}),
        (None, {"x": X.astype(np.float64)}),
        (None, {"x": X[0]}),
        (None, {"x": X.T}),
    ]:
        with pytest.raises(errors.InvalidArgument):
            session.run(names, feed)
    gather = session_of(ort, "(float[n] x, int64 i) => (float y) { y = Gather(x, i) }")
    with pytest.raises(errors.InvalidArgument):
        gather.run(None, {"x": W, "i": np.array(2)})
    add = session_of(ort, "(float[n] a, float[m] b) => (float[k] y) { y = Add(a, b) }")
    with pytest.raises(errors.Fail):
        add.run(None, {"a": W, "b": X[:, 0]})


def test_terminate_stops_only_its_own_calls(ort):
    session, endless = session_of(ort, COUNT), {"n": np.array(2**62)}
    first, second = ort.RunOptions(), ort.RunOptions()
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        calls = [pool.submit(session.run, None, endless, options) for options in (first, second)]
        time.sleep(0.2)
        first.terminate = True
        stopped = calls[0].exception()
        went_on = not concurrent.futures.wait([calls[1]], 0.1).done
        second.terminate = True
    assert went_on
    assert isinstance(stopped, errors_of(ort).Fail)
    assert "terminate flag" in str(stopped)
    with pytest.raises(errors_of(ort).Fail):
        session.run(None, {"n": np.array(1)}, first)
    first.terminate = False
    assert session.run(None, {"n": np.array(0)}, first) == [1]


def test_terminate_is_not_lost_as_a_call_starts():
    session = session_of(ours, COUNT)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        for attempt in range(300):
            options = ours.RunOptions()
            call = pool.submit(session.run, None, {"n": np.array(2**62)}, options)
            time.sleep(attempt % 30 * 1e-6)
            options.terminate = True
            assert isinstance(call.exception(), weft.CancelledError)


def test_run_async_calls_back(ort):
    options, answers = ort.SessionOptions(), queue.Queue()
    options.intra_op_num_threads = 2
    session = session_of(ort, SCALE, options)
    session.run_async(["y"], {"x": X}, lambda *answer: answers.put(answer), "mine")
    results, data, error = answers.get()
    assert (data, error) == ("mine", "")
    assert_array_equal(results, [X * W])
    wrong = X.T.copy()
    session.run_async(["y"], {"x": wrong}, lambda *answer: answers.put(answer), None)
    results, _, error = answers.get()
    assert results == []
    assert "x" in error


def test_a_busy_session_holds_up_no_other():
    busy, free, answers = session_of(ours, COUNT), session_of(ours), queue.Queue()
    options = ours.RunOptions()
    for _ in range(4):
        busy.run_async(None, {"n": 2**62}, lambda *answer: answers.put(answer), "busy", options)
    free.run_async(None, {"x": X}, lambda *answer: answers.put(answer), "free")
    first = answers.get()[1]
    options.terminate = True
    assert [first, *(answers.get()[1] for _ in range(4))] == ["free", *["busy"] * 4]


def test_a_value_shares_its_memory(ort):
    array = X.copy()
    value = ort.OrtValue.ortvalue_from_numpy(array, "cpu", 0)
    assert (value.shape(), value.data_type(), value.element_type()) == ([3, 2], "tensor(float)", 1)
    assert (value.device_name(), value.is_tensor(), value.has_value()) == ("cpu", True, True)
    assert (value.data_ptr(), value.tensor_size_in_bytes()) == (array.ctypes.data, 24)
    value.update_inplace(-X)
    assert_array_equal(array, -X)
    assert_array_equal(np.from_dlpack(value), -X)
    assert ort.OrtValue.from_dlpack(array).data_ptr() == array.ctypes.data
    for element_type in (np.int64, onnx.TensorProto.INT64):
        made = ort.OrtValue.ortvalue_from_shape_and_type([2, 0], element_type)
        assert (made.shape(), made.data_type()) == ([2, 0], "tensor(int64)")
    results = session_of(ort).run_with_ort_values(["z"], {"x": value})
    assert_array_equal(results[0].numpy(), X)


def test_a_binding_reads_and_writes_the_callers_memory(ort):
    session, x, y = session_of(ort), X.copy(), np.zeros_like(X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("z")
    binding.bind_output("y", "cpu", 0, np.float32, y.shape, y.ctypes.data)
    session.run_with_iobinding(binding)
    assert_array_equal(binding.copy_outputs_to_cpu(), [-X, X * W])
    z = binding.get_outputs()[0]
    x += 1
    session.run_with_iobinding(binding)
    assert_array_equal(y, (X + 1) * W)
    assert_array_equal(z.numpy(), -X - 1)

    binding.bind_cpu_input("x", X[:2])
    with pytest.raises(RuntimeError):
        session.run_with_iobinding(binding)
    binding.clear_binding_outputs()
    binding.bind_output("z")
    session.run_with_iobinding(binding)
    assert_array_equal(binding.copy_outputs_to_cpu(), [-X[:2]])


def test_one_value_may_be_bound_as_input_and_output(ort):
    session, state = session_of(ort), ort.OrtValue.ortvalue_from_numpy(X.copy())
    binding = session.io_binding()
    binding.bind_ortvalue_input("x", state)
    binding.bind_ortvalue_output("y", state)
    for _ in range(2):
        session.run_with_iobinding(binding)
    assert_array_equal(state.numpy(), X * W * W)


def test_install_stands_in_where_onnxruntime_is_absent(tmp_path):
    (tmp_path / "numpy").symlink_to(Path(np.__file__).parent)
    (tmp_path / "numpy.libs").symlink_to(Path(np.__file__).parents[1] / "numpy.libs")
    script = f"""
import importlib.metadata, importlib.util, sys
sys.path.append({str(tmp_path)!r})
import weft.onnxruntime
assert importlib.util.find_spec("onnxruntime") is None
weft.onnxruntime.install()
weft.onnxruntime.install()
import onnxruntime.capi._pybind_state as state
from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession
from onnxruntime.capi.onnxruntime_pybind11_state import NoSuchFile
import onnxruntime
assert onnxruntime is weft.onnxruntime and InferenceSession is weft.InferenceSession
assert state.NoSuchFile is NoSuchFile and state.get_device() == "CPU"
assert importlib.util.find_spec("onnxruntime")
assert importlib.metadata.version("onnxruntime") == onnxruntime.__version__
"""
    subprocess.run([sys.executable, "-S", "-W", "error", "-c", script], check=True)


def test_the_tools_of_onnxruntime_work_after_install(tmp_path):
    graph = "(float[n, 2] x) => (float[n, 1] y) <float[2, 1] w = {1, -1}> { y = MatMul(x, w) }"
    onnx.save(parse(graph), tmp_path / "m.onnx")
    script = """
import weft.onnxruntime
weft.onnxruntime.install()
import onnxruntime.quantization
onnxruntime.quantization.quantize_dynamic("m.onnx", "q.onnx")
session = onnxruntime.InferenceSession("q.onnx")
assert isinstance(session, weft.InferenceSession)
assert abs(session.run(None, {"x": [[3, 1]]})[0].item() - 2) < 0.02
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=tmp_path)


def test_a_late_install_is_warned_of():
    script = "import onnxruntime, weft; weft.onnxruntime.install()"
    ended = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
    assert b"already imported" in ended.stderr
