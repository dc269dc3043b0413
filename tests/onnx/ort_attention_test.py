"""ONNX Runtime's forms of attention, beside ONNX Runtime."""

import numpy as np
import pytest
from peer import check, floats, integers, one_node

import weft

MS = "com.microsoft."


def i32(*values):
    return np.array(values, np.int32)


MASKS = [
    None,
    i32(3, 5),
    i32(4, 5, 1, 2),
    i32([1, 1, 0, 1, 0], [0, 1, 1, 1, 1]),
    i32([0], [1]),
    integers(0, 2, 2, 5, 5, dtype=np.int32) | np.eye(5, dtype=np.int32),
]


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("unidirectional", [0, 1])
def test_attention_masks(mask, unidirectional):
    check(
        MS + "Attention",
        *(floats(2, 5, 6), floats(6, 24), floats(24), mask),
        num_heads=2,
        unidirectional=unidirectional,
        # A row that is wholly masked loses its low bits to the filter value.
        mask_filter_value=-30.0,
        constant=[1, 2],
        symbolic={0: ["batch", "tokens", 6]},
    )


def test_attention_options():
    x = floats(2, 3, 6)
    sizes = {"qkv_hidden_sizes": [8, 8, 4], "num_heads": 2, "scale": 0.3}
    check(MS + "Attention", x, floats(6, 20), floats(20), None, None, floats(1, 2, 3, 3), **sizes)
    past = floats(2, 2, 2, 2, 4)
    for unidirectional in (0, 1):
        args = x, floats(6, 24), floats(24), MASKS[3] | i32([1, 0, 0, 0, 0]), past
        check(MS + "Attention", *args, num_heads=2, unidirectional=unidirectional, outputs=2)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8])
@pytest.mark.parametrize("columns", [(), (24,)])
def test_quantized_attention(dtype, columns):
    check(
        MS + "QAttention",
        integers(0, 128, 2, 3, 6, dtype=np.uint8),
        integers(0, 60, 6, 24, dtype=dtype),
        floats(24),
        np.float32(0.02),
        np.abs(floats(*columns)) / 50,
        MASKS[3],
        np.uint8(60),
        integers(25, 35, *columns, dtype=dtype),
        floats(2, 2, 2, 2, 4),
        num_heads=2,
        outputs=2,
        constant=[1, 2, 4, 7],
    )


@pytest.mark.parametrize("mask", [MASKS[0], MASKS[1], MASKS[3]])
def test_multi_head_attention(mask):
    op, queries = MS + "MultiHeadAttention", floats(2, 3, 8)
    check(op, queries, floats(2, 5, 8), floats(2, 5, 4), floats(20), mask, num_heads=2, scale=0.4)
    check(op, queries, floats(2, 2, 5, 4), floats(2, 2, 5, 4), floats(24), mask, num_heads=2)
    fresh, past = (floats(2, 3, 8), floats(2, 3, 8)), (floats(2, 2, 2, 4), floats(2, 2, 2, 4))
    for unidirectional in (0, 1):
        args = queries, *fresh, None, mask, floats(2, 1, 3, 5), *past
        check(op, *args, num_heads=2, unidirectional=unidirectional, outputs=3)


@pytest.mark.parametrize("queries", [1, 4, 6])
def test_causal_attention_to_more_keys_than_queries(queries):
    args = floats(2, queries, 8), floats(2, 6, 8), floats(2, 6, 8)
    check(MS + "MultiHeadAttention", *args, num_heads=2, unidirectional=1)


def test_multi_head_attention_gives_its_scores():
    args = floats(2, 3, 8), floats(2, 5, 8), floats(2, 5, 8), None, MASKS[3]
    check(MS + "MultiHeadAttention", *args, num_heads=2, outputs=4)


@pytest.mark.parametrize("interleaved", [0, 1])
def test_rotary_embedding(interleaved):
    op, positions = MS + "RotaryEmbedding", integers(0, 9, 2, 3)
    tables, options = (floats(9, 4), floats(9, 4)), {"interleaved": interleaved}
    check(op, floats(2, 3, 16), positions, *tables, **options)
    check(op, floats(2, 2, 3, 8), np.int64([4]), *tables, **options)
    check(op, floats(2, 3, 24), positions, *tables, num_heads=2, rotary_embedding_dim=8, **options)
    for layout in (0, 1):
        streams = {"mrope_section": [4, 2, 2], "mrope_layout": layout, "num_heads": 2}
        args = floats(2, 3, 32), integers(0, 9, 3, 2, 3), floats(9, 8), floats(9, 8)
        check(MS + "MRotaryEmbedding", *args, **streams, **options)


def group_query(tokens, held, ends, *more, packed=False, outputs=3, **attributes):
    """Four heads of 16 share two. `ends` has the length of each row after the step."""
    batch = len(ends)
    fresh = [floats(batch, tokens, 16 * heads) for heads in (4, 2, 2)]
    past = [None if held is None else floats(batch, 2, held, 16) for _ in "kv"]
    check(
        MS + "GroupQueryAttention",
        *([np.concatenate(fresh, 2), None, None] if packed else fresh),
        *(*past, i32(*ends) - 1, np.int32(max(ends)), *more),
        num_heads=4,
        kv_num_heads=2,
        outputs=outputs,
        symbolic={} if held is None else {i: ["batch", 2, "past", "width"] for i in (3, 4)},
        **attributes,
    )


STEPS = [(5, None, [5, 5]), (5, 0, [5]), (1, 4, [5, 3]), (3, 2, [5]), (1, 9, [4, 5])]


@pytest.mark.parametrize(("tokens", "held", "ends"), STEPS)
@pytest.mark.parametrize(
    "attributes",
    [
        {"packed": True, "scale": 0.1},
        {"softcap": 1.5, "local_window_size": 2},
        {"smooth_softmax": 1},
        {"causal": 0},
    ],
)
def test_group_query_attention(tokens, held, ends, attributes):
    group_query(tokens, held, ends, **attributes)


@pytest.mark.parametrize(("tokens", "held", "ends"), STEPS)
def test_group_query_attention_with_more_inputs(tokens, held, ends):
    step, tables = (tokens, held, ends), (floats(12, 8), floats(12, 8))
    group_query(*step, *tables, do_rotary=1, packed=True)
    positions = integers(0, 6, len(ends), tokens)
    group_query(*step, *tables, positions, do_rotary=1, rotary_interleaved=1)
    group_query(*step, None, None, None, floats(1, 4, tokens, max(ends)), floats(4))


@pytest.mark.parametrize("attributes", [{}, {"softcap": 2.0}, {"local_window_size": 3}])
def test_group_query_attention_on_a_padded_prompt(attributes):
    group_query(5, 0, [5, 3], **attributes)


def test_group_query_attention_gives_its_weights():
    group_query(3, 2, [5], outputs=4, qk_output=2)


def test_group_query_attention_refuses_a_length_beyond_its_cache():
    fresh, past = floats(1, 1, 16), floats(1, 1, 2, 16)
    args = fresh, fresh, fresh, past, past, i32(7), np.int32(8)
    model, feed = one_node(MS + "GroupQueryAttention", args, num_heads=1, kv_num_heads=1)
    with pytest.raises(weft.Error, match="seqlens_k does not fit the cache"):
        weft.compile(model).run(feed)
