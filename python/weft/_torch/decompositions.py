"""Takes apart the fused ops of eager PyTorch that the exporter lacks, or gets wrong."""

import operator
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch.nn import functional

aten = torch.ops.aten

_KEY_PADDING_MASK = 1


def _encoder_layer(
    x: Any,
    width: int,
    heads: int,
    qkv_weight: Any,
    qkv_bias: Any,
    out_weight: Any,
    out_bias: Any,
    uses_gelu: bool,
    is_norm_first: bool,
    epsilon: float,
    norm1_weight: Any,
    norm1_bias: Any,
    norm2_weight: Any,
    norm2_bias: Any,
    up_weight: Any,
    up_bias: Any,
    down_weight: Any,
    down_bias: Any,
    mask: Any = None,
    mask_type: int | None = None,
) -> Any:
    """What `nn.TransformerEncoderLayer` calls in inference."""

    def attend(x: Any) -> Any:
        projected = functional.linear(x, qkv_weight, qkv_bias).unflatten(-1, (3, heads, -1))
        queries, keys, values = projected.permute(2, 0, 3, 1, 4)
        scores = queries @ keys.transpose(-1, -2) * (width // heads) ** -0.5
        if mask is not None:
            hidden = mask[:, None, None] if mask_type == _KEY_PADDING_MASK else mask
            scores = scores.masked_fill(hidden != 0, -torch.inf)
        mixed = (scores.softmax(-1) @ values).transpose(1, 2).flatten(2)
        return functional.linear(mixed, out_weight, out_bias)

    def feed_forward(x: Any) -> Any:
        activation = functional.gelu if uses_gelu else functional.relu
        inner = activation(functional.linear(x, up_weight, up_bias))
        return functional.linear(inner, down_weight, down_bias)

    for block, *affine in [
        (attend, norm1_weight, norm1_bias),
        (feed_forward, norm2_weight, norm2_bias),
    ]:
        if is_norm_first:
            x = x + block(functional.layer_norm(x, (width,), *affine, epsilon))
        else:
            x = functional.layer_norm(x + block(x), (width,), *affine, epsilon)
    return x


DECOMPOSITIONS = {
    # The exporter takes every batch norm to be in evaluation mode.
    **get_decompositions([aten._native_batch_norm_legit_functional, aten._safe_softmax]),
    aten._transformer_encoder_layer_fwd.default: _encoder_layer,
}


def restore_attention(graph: Any) -> None:
    """The exporter makes Attention of the public op, and not of the CPU's kernel that it calls."""
    kernel = aten._scaled_dot_product_flash_attention_for_cpu.default
    for node in graph.find_nodes(op="call_function", target=kernel):
        users = list(node.users)
        if any(user.target is not operator.getitem or user.args[1] != 0 for user in users):
            continue
        queries, keys, values, *flags = node.args
        options = dict(zip(("dropout_p", "is_causal"), flags, strict=False)) | node.kwargs
        options["enable_gqa"] = bool(queries.meta["val"].shape[1] != keys.meta["val"].shape[1])
        with graph.inserting_before(node):
            public = aten.scaled_dot_product_attention.default
            attention = graph.call_function(public, (queries, keys, values), options)
        attention.meta["val"] = node.meta["val"][0]
        for user in users:
            user.replace_all_uses_with(attention)
            graph.erase_node(user)
        graph.erase_node(node)
