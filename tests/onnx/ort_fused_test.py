"""ONNX Runtime's fused float ops, beside ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper
from peer import assert_agrees, check, floats, integers, on_peer, one_node
from small_models import f32, i64, model_of

import weft

MS = "com.microsoft."


@pytest.mark.parametrize(
    "activation",
    [
        {"activation": "Relu"},
        {"activation": "Tanh"},
        {"activation": "Sigmoid"},
        {"activation": "LeakyRelu", "activation_params": [0.3]},
        {"activation": "Clip", "activation_params": [-0.5, 1.0]},
        {"activation": "HardSigmoid", "activation_params": [0.1, 0.4]},
    ],
)
def test_fused_conv(activation):
    x, w = floats(2, 4, 6, 5), floats(6, 2, 3, 2)
    window = {"group": 2, "strides": [2, 1], "pads": [1, 0, 1, 1], "dilations": [1, 2]}
    check(MS + "FusedConv", x, w, **window, **activation)
    check(MS + "FusedConv", x, w, floats(6), floats(2, 6, 3, 4), **window, **activation)


@pytest.mark.parametrize(
    "activation",
    [
        {"activation": "Relu"},
        {"activation": "Softplus"},
        {"activation": "Softsign"},
        {"activation": "Elu", "activation_alpha": 0.7},
        {"activation": "ThresholdedRelu", "activation_alpha": 0.2},
        {"activation": "Selu", "activation_alpha": 1.5, "activation_gamma": 0.5},
        {"activation": "ScaledTanh", "activation_alpha": 1.5, "activation_beta": 0.5},
        {"activation": "HardSigmoid", "activation_alpha": 0.3, "activation_beta": 0.4},
    ],
)
def test_fused_gemm(activation):
    check(MS + "FusedGemm", floats(3, 4), floats(4, 5), **activation)
    scaled = {"alpha": 0.5, "beta": 2.0, "transA": 1, "transB": 1}
    check(MS + "FusedGemm", floats(4, 3), floats(5, 4), floats(5), **scaled, **activation)


@pytest.mark.parametrize(
    ("a", "b", "flags"),
    [
        ((2, 3, 4), (4, 5), {"alpha": 0.25}),
        ((2, 4, 3), (2, 5, 4), {"transA": 1, "transB": 1}),
        ((3, 2, 6, 4), (2, 6, 4, 5), {"transBatchA": 1}),
        (
            (4, 2, 6, 3),
            (5, 2, 6, 4),
            {"transA": 1, "transB": 1, "transBatchA": 1, "transBatchB": 1},
        ),
        ((4,), (4, 5), {"transA": 1}),
    ],
)
def test_fused_matmul(a, b, flags):
    check(MS + "FusedMatMul", floats(*a), floats(*b), **flags)


def test_small_ops():
    x = floats(2, 3, 8)
    check(MS + "TransposeMatMul", x, floats(5, 8), transB=1)
    check(MS + "CDist", floats(3, 4), floats(5, 4), metric="euclidean")
    check(MS + "CDist", floats(3, 4), floats(5, 4), metric="sqeuclidean")
    check(MS + "Gelu", x)
    check(MS + "BiasGelu", x, floats(8))
    check(MS + "FastGelu", x)
    check(MS + "FastGelu", x, floats(8))
    check(MS + "QuickGelu", x)
    check(MS + "QuickGelu", x, alpha=1.0)
    check(MS + "ScaledSiLU", x, alpha=0.5)
    check(MS + "ScaledSiLU", x, np.float32(2))
    check(MS + "GatedAdd", x, floats(2, 3, 8), floats(2, 3, 1))
    check(MS + "LinearAttentionGate", x, floats(8), floats(8), floats(2, 3, 8), outputs=2)
    check(MS + "GatedRMSNorm", x, floats(4), floats(2, 3, 8))
    check(MS + "GatedRMSNorm", x, floats(8), floats(2, 3, 8), activation="sigmoid", epsilon=0.1)


def test_precursors_of_standard_ops():
    x, image = floats(2, 3, 8), floats(1, 2, 6, 7)
    check(MS + "ExpandDims", x, np.int32(-2), constant=[1])
    check(MS + "GatherND", x, i64([1, 2], [0, 0]))
    check(MS + "GridSample", image, floats(1, 3, 3, 2), mode="bilinear", align_corners=1)
    check(MS + "Range", np.int32(2), np.int32(9))
    check(MS + "Trilu", x, np.int64(1), upper=0)
    check(MS + "UnfoldTensor", x, dim=1, size=2)
    check(MS + "UnfoldTensor", x, size=3, step=2)
    check(MS + "CausalConvWithState", x, floats(3, 1, 4), floats(3), floats(2, 3, 3), outputs=2)
    heads = {"q_num_heads": 2, "kv_num_heads": 2, "update_rule": "linear"}
    check(MS + "LinearAttention", x, floats(2, 3, 8), floats(2, 3, 8), outputs=2, **heads)
    check("Crop", image, border=[1, 2, 1, 0], version=8)
    check("Crop", image, border=[1, 2, 0, 0], scale=[3, 4], version=8)
    check("DynamicSlice", x, i64(1), i64(-1), i64(2), version=9)
    check("ImageScaler", image, scale=0.5, bias=[1.0, 2.0], version=8)
    check("Scale", x, scale=3.0, version=8)
    check("ThresholdedRelu", x, alpha=0.5, version=8)
    for op in ("Affine", "ParametricSoftplus", "ScaledTanh"):
        check(op, x, alpha=0.5, beta=1.5, version=8)


@pytest.mark.parametrize("axis", [-1, 1])
def test_norms_in_the_standard_domain(axis):
    x = floats(2, 3, 8)
    scale, bias = floats(*x.shape[axis:]), floats(*x.shape[axis:])
    check("LayerNormalization", x, scale, bias, axis=axis, outputs=3, version=11)
    check("SimplifiedLayerNormalization", x, scale, axis=axis, epsilon=0.1, outputs=2, version=14)


@pytest.mark.parametrize("skip", [(2, 3, 8), (1, 3, 8), (3, 8)])
def test_skip_norms(skip):
    args = floats(2, 3, 8), floats(*skip), floats(8)
    check(MS + "SkipLayerNormalization", *args)
    check(MS + "SkipLayerNormalization", *args, None, floats(8), outputs=[1, 0, 0, 1])
    check(MS + "SkipLayerNormalization", *args, floats(8), floats(8), epsilon=0.1, outputs=4)
    check(MS + "SkipSimplifiedLayerNormalization", *args, epsilon=0.1, outputs=4)
    check(MS + "SkipSimplifiedLayerNormalization", *args, floats(8), outputs=[1, 0, 0, 1])


@pytest.mark.parametrize("has_segments", [False, True])
@pytest.mark.parametrize("positions", [None, (1, 5), (2, 5)])
def test_embed_layer_norm(has_segments, positions):
    def ids(high, *shape):
        return integers(0, high, *shape, dtype=np.int32)

    check(
        MS + "EmbedLayerNormalization",
        *(ids(9, 2, 5), ids(2, 2, 5) if has_segments else None),
        *(floats(9, 8), floats(7, 8), floats(2, 8) if has_segments else None),
        *(floats(8), floats(8), np.int32([[1, 1, 1, 0, 0], [1] * 5]) if has_segments else None),
        positions and ids(7, *positions),
        outputs=3,
        constant=range(2, 7),
        symbolic={0: ["batch", "tokens"]},
    )


def test_an_input_that_weft_does_not_know_is_refused():
    x = floats(2, 8)
    model, _ = one_node(MS + "Gelu", [x], novelty=1)
    with pytest.raises(weft.UnsupportedError, match='Gelu with the attribute "novelty"'):
        weft.compile(model)


def blocked_network():
    """It has each kind of convolution and pool that ONNX Runtime puts in blocks of channels."""
    weights = {
        "stem": floats(20, 3, 3, 3),
        "stem_bias": floats(20),
        "dense": floats(32, 20, 3, 3) / 8,
        "depthwise": floats(32, 1, 3, 3) / 3,
        "grouped": floats(32, 16, 1, 1) / 4,
        "gate": floats(32, 32, 1, 1) / 4,
        "head": floats(10, 64, 1, 1) / 8,
        "scales": f32(1, 1, 2, 2),
    }
    same = {"pads": [1, 1, 1, 1]}
    nodes = [
        helper.make_node(op, inputs.split(), [output], **attributes)
        for output, op, inputs, attributes in [
            ("a", "Conv", "x stem stem_bias", same),
            ("b", "Relu", "a", {}),
            ("c", "Conv", "b dense", same),
            ("d", "MaxPool", "c", {"kernel_shape": [2, 2], "strides": [2, 2]}),
            ("e", "Conv", "d depthwise", same | {"group": 32}),
            ("f", "Conv", "e grouped", {"group": 2}),
            ("g", "Add", "f d", {}),
            ("h", "GlobalAveragePool", "g", {}),
            ("i", "Conv", "h gate", {}),
            ("j", "Sigmoid", "i", {}),
            ("k", "Mul", "g j", {}),
            ("l", "Add", "k i", {}),
            ("m", "AveragePool", "l", {"kernel_shape": [3, 3]} | same),
            ("n", "Concat", "m g", {"axis": 1}),
            ("p", "Conv", "o head", {}),
            ("y", "Tanh", "p", {}),
        ]
    ]
    nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    nodes.insert(-2, helper.make_node("Resize", ["n", "", "scales"], ["o"], **nearest))
    feed = {"x": floats(2, 3, 8, 10) / 4}
    model = model_of(nodes, feed, opset=18, constants=weights)
    model.ir_version = 10
    return model, feed


@pytest.mark.parametrize("level", ["ORT_ENABLE_EXTENDED", "ORT_ENABLE_ALL"])
def test_a_network_as_the_optimiser_saves_it(level, tmp_path):
    model, feed = blocked_network()
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.optimized_model_filepath = str(tmp_path / "saved.onnx")
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    saved = onnx.load(options.optimized_model_filepath)
    assert any(node.domain.startswith("com.microsoft") for node in saved.graph.node)
    assert_agrees(saved, feed, atol=1e-4)
    np.testing.assert_allclose(weft.compile(saved)(**feed), on_peer(model, feed)[0], atol=1e-4)
