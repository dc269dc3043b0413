"""Sequences and optionals, inside a graph and at its edges, beside ONNX Runtime."""

import numpy as np
import pytest
from peer import assert_agrees, floats, parsed
from small_models import i64

import weft


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("shape", ["5, 5, 5", "a, b, c"])
@pytest.mark.parametrize("split", ["", "int64 lengths = {2}", "int64[3] lengths = {1, 0, 4}"])
def test_split_and_join(axis, shape, split):
    model = parsed(f"""
        g (float[{shape}] x, int64 at) => (seq(float[?, ?, ?]) parts, float[?, ?, ?] one,
                                          float[?, ?, ?] whole, int64 count) <{split}> {{
          parts = SplitToSequence <axis = {axis}> (x {", lengths" if split else ""})
          one = SequenceAt (parts, at)
          whole = ConcatFromSequence <axis = {axis}> (parts)
          count = SequenceLength (parts)
        }}""")
    assert_agrees(model, *({"x": floats(5, 5, 5), "at": np.array(at)} for at in (0, 2, -1)))


@pytest.mark.parametrize("shape", ["2, 3, 4", "a, b, c"])
def test_unbind_and_stack(shape):
    model = parsed(f"""
        g (float[{shape}] x) => (seq(float[?, ?]) rows, float[?, ?, ?] y) {{
          rows = SplitToSequence <axis = 1, keepdims = 0> (x)
          y = ConcatFromSequence <axis = -1, new_axis = 1> (rows)
        }}""")
    assert_agrees(model, {"x": floats(2, 3, 4)})


def test_lengths_that_are_data():
    model = parsed("""
        g (float[2, n] x, int64[k] lengths) => (seq(float[2, ?]) parts) {
          parts = SplitToSequence <axis = 1> (x, lengths)
        }""")
    assert_agrees(model, *({"x": floats(2, 6), "lengths": n} for n in (i64(6), i64(0, 2, 0, 4, 0))))
    with pytest.raises(weft.Error, match="the parts do not add up to the axis"):
        weft.compile(model)(floats(2, 6), i64(2, 2))


@pytest.mark.parametrize("declared", ["float[?, ?]", "float[]", "float[?]"])
def test_a_sequence_as_an_input(declared):
    model = parsed(f"""
        g (seq({declared}) given, float[2, 1] x, int64 at) => (seq(float[?, ?]) longer,
            seq(float[?, ?]) shorter, float[?, ?] joined) {{
          longer = SequenceInsert (given, x, at)
          shorter = SequenceErase (longer)
          joined = ConcatFromSequence <axis = 1> (longer)
        }}""")
    items = [floats(2, 3), floats(2, 0), floats(2, 2)]
    feeds = [{"given": items, "x": floats(2, 1), "at": np.array(at)} for at in (0, -1, 3)]
    assert_agrees(model, *feeds)
    with pytest.raises(weft.Error, match="the position is out of range"):
        weft.compile(model)(items, floats(2, 1), 4)


def test_items_of_several_ranks():
    model = parsed("""
        g (float x, float[2, 3] m) => (seq(float[]) y, float[?, ?] last) <int64 one = {1}> {
          y = SequenceConstruct (x, m)
          last = SequenceAt (y, one)
        }""")
    assert_agrees(model, {"x": floats(), "m": floats(2, 3)})


GROWING = """
    g (float[n, 2] x, int64[n] counts) => (float[?, 2] y)
      <int64[1] zero = {0}, int64[1] one = {1}> {
      n = Size (counts)
      empty = SequenceEmpty ()
      yes = Constant <value = bool {1}> ()
      list = Loop (n, yes, empty) <body = b (int64 i, bool go, seq(float[?, 2]) old)
                                         => (bool on, seq(float[?, 2]) new) {
        on = Identity (go)
        at = Unsqueeze (i, zero)
        row = Gather (x, at)
        count = Gather (counts, at)
        shape = Concat <axis = 0> (count, one)
        rows = Expand (row, shape)
        %s
      }>
      y = ConcatFromSequence <axis = 0> (list)
    }"""


@pytest.mark.parametrize(
    "step",
    [
        "new = SequenceInsert (old, rows)",
        "more = SequenceInsert (old, rows) new = SequenceInsert (more, row)",
        "first = Constant <value_int = 0> () new = SequenceInsert (old, rows, first)",
        "k = SequenceLength (old) f = Cast <to = 1> (k) r = Add (rows, f) "
        "new = SequenceInsert (old, r)",
    ],
)
def test_a_loop_builds_a_sequence(step):
    feeds = [{"x": floats(len(n), 2), "counts": n} for n in (i64(2, 0, 3, 1, 1), i64(4))]
    assert_agrees(parsed(GROWING % step), *feeds)


def test_a_loop_that_only_appends_does_not_carry_its_sequence(tmp_path):
    path = tmp_path / "model.onnx"
    # Only then does a step write its own rows alone.
    for inputs, writes_rows in {"old, rows": True, "old, rows, i": False}.items():
        path.write_bytes(parsed(GROWING % f"new = SequenceInsert ({inputs})").SerializeToString())
        assert ("write_rows" in str(weft.ir.load(path))) == writes_rows


def test_sequence_map_and_branches():
    model = parsed("""
        g (seq(float[?]) given, float bias, bool maps) => (seq(float[?]) y) {
          y = If (maps) <
            then_branch = a () => (seq(float[?]) mapped) {
              mapped = SequenceMap (given, bias)
                <body = f (float[?] item, float b) => (float[?] r) {
                r = Add (item, b) }>
            },
            else_branch = b () => (seq(float[?]) none) { none = SequenceEmpty () }>
        }""")
    feed = {"given": [floats(3), floats(1)], "bias": floats()}
    assert_agrees(model, feed | {"maps": np.array(True)}, feed | {"maps": np.array(False)})


def test_optionals():
    model = parsed("""
        g (float[n] x, optional(float[n]) extra) => (float[n] y, optional(float[n]) same) {
          has = OptionalHasElement (extra)
          y = If (has) <
            then_branch = a () => (float[n] s) { e = OptionalGetElement (extra) s = Add (x, e) },
            else_branch = b () => (float[n] plain) { plain = Identity (x) }>
          same = Identity (extra)
        }""")
    x = floats(3)
    assert_agrees(model, {"x": x, "extra": floats(3)}, {"x": x, "extra": None}, {"x": x})
    compiled = weft.compile(model)
    assert compiled.inputs[1] == ("extra", "optional(tensor(float))", ("extra_dim0",))
    assert compiled(x=x)[1] is None


def test_an_empty_optional_has_no_value_to_get():
    model = parsed("g (optional(float[2]) x) => (float[2] y) { y = OptionalGetElement (x) }")
    with pytest.raises(weft.Error, match="the optional holds no value"):
        weft.compile(model)(None)


def test_bags_whose_bounds_are_slices_and_may_be_empty():
    model = parsed("""
        g (float[n, 2] x, int64[m] offsets, int64 bags) => (float[k, 2] y) <int64[1] one = {1}> {
          empty = SequenceEmpty ()
          yes = Constant <value = bool {1}> ()
          list = Loop (bags, yes, empty) <body = step (int64 i, bool c, old) => (bool d, new) {
            first = Reshape (i, one)
            second = Add (first, one)
            third = Add (second, one)
            start = Slice (offsets, first, second)
            end = Slice (offsets, second, third)
            rows = Slice (x, start, end)
            zero = Sub (one, one)
            mean = ReduceMean (rows, zero)
            new = SequenceInsert (old, mean)
            d = Identity (c)
          }>
          y = ConcatFromSequence <axis = 0> (list)
        }""")
    assert_agrees(model, {"x": floats(5, 2), "offsets": i64(0, 2, 2, 5), "bags": np.array(3)})


def test_a_slice_of_as_many_axes_as_the_call_gives():
    model = parsed(
        "g (float[4, 5] x, int64[n] a, int64[n] b) => (float[] y) { y = Slice (x, a, b) }"
    )
    bounds = (i64(1), i64(3)), (i64(1, 2), i64(3, 4))
    assert_agrees(model, *({"x": floats(4, 5), "a": a, "b": b} for a, b in bounds))


def test_parts_of_length_one_may_lose_their_axis():
    model = parsed("""g (float[3, 2] x, int64 n) => (seq(float[]) y) {
        y = SplitToSequence <keepdims = 0> (x, n) }""")
    assert_agrees(model, {"x": floats(3, 2), "n": np.array(1)})
