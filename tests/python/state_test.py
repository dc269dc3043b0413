"""State that stays inside a model, and inputs that are donated."""

import concurrent.futures

import numpy as np
import onnx
import onnxruntime
import pytest

import weft
from weft import ir

RANDOM = np.random.default_rng(0)
TARGETS = pytest.mark.parametrize("target", ["cpu", "opencl", "interp"])
# Each cache gains the rows of `x`. The first is appended to in place, and the second is not.
CACHES = """
func @main(x: f32[b, n, 2], past: f32[b, p, 2], old: f32[b, q, 2]) -> (
    f32[b, 2], f32[b, p + n, 2], f32[b, q + n, 2]) with(outputs = ("y", "present", "new")) {
  let present = concat(past, x, axis = 1)
  let new = neg(concat(neg(old), neg(x), axis = 1))
  assert x[0, 0, 0] >= 0, "negative"
  return (reduce_sum(present, axes = [1]) + reduce_sum(new, axes = [1]), present, new)
}"""
SWAPS = """
func @main(x: f32[3], a: f32[3], b: f32[3]) -> (f32[3], f32[3], f32[3]) {
  return (a, b + x, a)
}"""
SCATTER = """
<ir_version: 10, opset_import: ["": 24]>
step (float[1, 2, room, 4] cache, float[1, 2, 1, 4] row, int64[1] place) => (float[] next) {
  next = TensorScatter (cache, row, place)
}"""
GROUPED = """
<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>
step (float[b, n, 192] qkv, int32[b] last, int32 total, float[b, 2, p, 16] past_k,
      float[b, 2, p, 16] past_v) => (float[] y, float[] present_k, float[] present_v) {
  y, present_k, present_v = com.microsoft.GroupQueryAttention <num_heads = 8, kv_num_heads = 2>
      (qkv, , , past_k, past_v, last, total)
}"""


def caches(**options):
    return weft.compile(ir.parse(CACHES), state={"past": "present", "old": "new"}, **options)


def rows(count, batch=2):
    return RANDOM.integers(0, 9, (batch, count, 2)).astype(np.float32)


@TARGETS
def test_caches_grow(target):
    model = caches(target=target)
    assert [port.name for port in (*model.inputs, *model.outputs)] == ["x", "y"]
    seen = rows(0)
    for kept, count in [(0, 3), (3, 1), (4, 300), (304, 1), (0, 1)]:
        model.rewind(kept)
        seen = np.concatenate([seen[:, :kept], rows(count)], axis=1)
        np.testing.assert_array_equal(model(seen[:, kept:]), 2 * seen.sum(axis=1))
        assert model.state_length == kept + count


@TARGETS
def test_only_a_cache_that_is_appended_to_is_rewound_in_part(target):
    appended = weft.compile(ir.parse(CACHES), state={"past": "present"}, target=target)
    first, second = rows(300), rows(2)
    appended(first, rows(0))
    appended.rewind(7)
    expected = first[:, :7].sum(axis=1) + 2 * second.sum(axis=1)
    np.testing.assert_array_equal(appended(second, rows(0))[0], expected)
    computed = caches(target=target)
    computed(first)
    with pytest.raises(weft.Error, match="`old` is not known to hold each position"):
        computed.rewind(7)


def test_state_is_not_cut_to_its_last_row():
    with pytest.raises(weft.Error, match="`present` is state"):
        caches(last_row="present")


def test_a_failed_call_leaves_the_state_as_it_was():
    model, first = caches(), rows(2)
    model(first)
    for wrong, message in [(rows(400) - 99, "negative"), (rows(1, batch=3), "past")]:
        with pytest.raises(weft.Error, match=message):
            model(wrong)
    with pytest.raises(weft.Error, match="cannot rewind to 3"):
        model.rewind(3)
    np.testing.assert_array_equal(model(first), 4 * first.sum(axis=1))


def test_sessions_share_no_state():
    model = caches()
    model(rows(5))

    def total(x):
        session = model.new_session()
        return [session(x[:, [i]]) for i in range(x.shape[1])][-1]

    given = [rows(300) for _ in range(4)]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal([*pool.map(total, given)], 2 * np.sum(given, axis=2))
    assert model.state_length == 5


@TARGETS
def test_recurrent_state_is_read_before_it_is_replaced(target):
    model = weft.compile(ir.parse(SWAPS), state={"a": "1", "b": "2"}, target=target)
    x = np.ones(3, np.float32)
    assert [model(x * 10**i)[0] for i in range(5)] == [0, 1, 10, 101, 1010]
    model.rewind()
    assert model(x)[0] == 0


@TARGETS
def test_grouped_attention_agrees_with_a_cache_that_is_fed_back(target):
    saved = onnx.parser.parse_model(GROUPED).SerializeToString()
    peer = onnxruntime.InferenceSession(saved)
    model = weft.compile(saved, state={"past_*": "present_*"}, target=target)
    past = [np.empty((1, 2, 0, 16), np.float32)] * 2
    for count in [5, 1, 1] if target == "interp" else [5, 1, 250, 1, 1, 130, 1]:
        total = past[0].shape[2] + count
        feed = {
            "qkv": RANDOM.standard_normal((1, count, 192), np.float32),
            "last": np.int32([total - 1]),
            "total": np.array(total, np.int32),
        }
        want, *past = peer.run(None, feed | {"past_k": past[0], "past_v": past[1]})
        np.testing.assert_allclose(model(**feed), want, atol=1e-5)


def test_only_the_last_row_is_given():
    text = "func @main(x: f32[n, 2], w: f32[2, 2]) -> f32[n, 2] { return matmul(x, w) }"
    x, w = rows(5)[0], rows(2)[0]
    np.testing.assert_array_equal(weft.compile(ir.parse(text), last_row="0")(x, w), x[-1:] @ w)


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"none": "new"}, "no input `none`"),
        ({"past": "none"}, "no output `none`"),
        ({"past": "y"}, "cannot be the next `past`"),
        ({"x": "new", "past": "present", "old": "y"}, "cannot be the next `old`"),
    ],
)
def test_wrong_pairs_are_named(state, message):
    with pytest.raises(weft.Error, match=message):
        weft.compile(ir.parse(CACHES), state=state)


def test_a_size_that_no_input_gives_is_asked_for():
    with pytest.raises(weft.Error, match="`room` of the state `cache`; fix it with --dim"):
        weft.compile(onnx.parser.parse_model(SCATTER), state={"cache": "next"})


@TARGETS
def test_a_donated_cache_is_updated(target):
    model = weft.compile(onnx.parser.parse_model(SCATTER), target=target)
    cache, row = np.zeros((1, 2, 5, 4), np.float32), np.ones((1, 2, 1, 4), np.float32)
    assert model(cache, row, np.int64([0])).sum() == 8
    assert cache.sum() == 0
    for place in (1, 3):
        model.run([cache, row * place, np.int64([place])], out=[cache])
    np.testing.assert_array_equal(cache[0, 1, :, 2], [0, 1, 0, 3, 0])


@TARGETS
def test_donated_inputs_are_read_before_any_is_overwritten(target):
    model = weft.compile(ir.parse(SWAPS), target=target)
    x, a, b = np.float32([[1] * 3, [10] * 3, [100] * 3])
    old = model.run([x, a, b], out=[None, a, b])[0]
    assert (old[0], a[0], b[0]) == (10, 101, 10)
    with pytest.raises(weft.Error, match="overlaps the input `b`"):
        model.run([x, a, a], out=[None, a, None])


@pytest.mark.parametrize(("heads", "width"), [(1, 8), (3, 64), (7, 40), (2, 12)])
def test_a_step_of_attention_at_each_length(heads, width):
    text = f"""func @main(q: f32[{2 * heads}, n, {width}], k: f32[2, m, {width}],
        v: f32[2, m, {width}]) -> f32[{2 * heads}, n, {width}] {{ return attention(q, k, v) }}"""
    model = weft.compile(ir.parse(text), threads=2)
    for length in (1, 7, 8, 127, 128, 129, 700):
        q = RANDOM.standard_normal((2, heads, width), np.float32)
        k, v = RANDOM.standard_normal((2, 2, length, width), np.float32)
        powers = np.exp(q.astype(float) @ k.swapaxes(1, 2) / width**0.5)
        got = model(q.reshape(-1, 1, width), k, v).reshape(q.shape)
        np.testing.assert_allclose(got, powers / powers.sum(2, keepdims=True) @ v, atol=2e-6)
