// ONNX Runtime's Attention, QAttention and MultiHeadAttention.

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/heads.h"
#include "frontends/onnx/ops/integer_products.h"
#include "ir/algebra/polynomial.h"

namespace weft::onnx_import {
namespace {

// Which keys a mask keeps, ready to broadcast with [batch, heads, queries,
// keys]. A list has the end of each row's keys, and then perhaps the start of
// each.
Array KeptKeys(const Array& mask, const Dim& batch, const Dim& queries,
               const Dim& keys) {
  if (mask.rank() == 3)
    return (mask.OfShape({batch, queries, keys}) > 0).Unsqueeze(1);
  if (mask.rank() == 2) {
    // ONNX Runtime takes a single column for a placeholder, and ignores it.
    const Array kept = (mask > 0) | Equal(Array::Of(mask.dim(1)), 1);
    return kept.BroadcastTo({batch, keys}).Reshape({batch, 1, 1, keys});
  }
  const Array list = mask.OfRank(1, "the mask").Cast(DType::kI64);
  UnsupportedUnless(Ne(list.size(), (batch * 3) + 2),
                    "the mask of a packed batch");
  Require(Or(Eq(list.size(), batch), Eq(list.size(), batch * 2)),
          "the mask must have one or two entries for each row of the batch");
  const Array is_before_end =
      Array::Iota(keys) < list.Slice(0, 0, batch).Along(0, 4);
  if (SameDimension(list.size(), batch)) return is_before_end;
  const Array starts = list.PadAxis(0, 0, batch).Slice(0, batch, batch);
  return is_before_end & (Array::Iota(keys) >= starts.Along(0, 4));
}

// The operands, with their heads apart.
struct Heads {
  // Puts the keys and the values of earlier tokens first.
  void Prepend(const Array& past_keys, const Array& past_values) {
    past = past_keys.OfRank(4, "the past keys").dim(2);
    keys = Concat({past_keys, keys}, 2);
    values = Concat({past_values, values}, 2);
  }

  // `mask` and `bias` may be null. `stage` is as for the op `attention`.
  Array Attend(NodeImporter& node, const Array& mask, const Array& bias,
               const char* stage = "output") const {
    Arrays operands = {queries, keys, values};
    std::string roles;
    const auto add = [&](const char* role, const Array& operand) {
      operands.push_back(operand);
      absl::StrAppend(&roles, role, ", ");
    };
    const Array filter = Array::Of(node.Float("mask_filter_value", -10000),
                                   queries.Widened().dtype());
    if (mask)
      add("bias",
          Where(KeptKeys(mask, queries.dim(0), queries.dim(2), keys.dim(2)), 0,
                filter));
    if (bias) add("bias", bias.OfRank(4, "the bias of the scores"));
    const bool is_causal = node.Flag("unidirectional");
    if (is_causal) add("offset", Offset());
    std::vector<Attribute> attributes = {{"roles", String(roles)},
                                         {"causal", Bool(is_causal)},
                                         {"zero_masked_rows", Bool(false)},
                                         {"stage", String(stage)}};
    if (const double scale = node.Float("scale", 0); scale != 0)
      attributes.emplace_back("scale", Real(scale));
    return Apply("attention", operands, attributes);
  }

  // The last query sees every key, even if there are more keys than tokens.
  Array Offset() const {
    const Dim tokens = queries.dim(2);
    if (SameDimension(Simplify(past + tokens), keys.dim(2)))
      return Array::Of(past);
    return Where(Array::Iota(tokens) < tokens - 1, Array::Of(past),
                 Array::Of(keys.dim(2)))
        .Unsqueeze(1);
  }

  Array queries;
  Array keys;
  Array values;
  Dim past = 0;
};

// `project` gives some columns of the input times the weights.
void SelfAttention(
    NodeImporter& node, const Array& mask, const Array& past,
    const Array& scores_bias,
    absl::FunctionRef<Array(const Dim& first, const Dim& count)> project) {
  for (const char* name : {"do_rotary", "past_present_share_buffer"}) {
    if (node.Flag(name)) Unsupported("Attention with ", name);
  }
  node.Int("rotary_embedding_dim", 0);
  const Dim width = node.Input(1).OfRank(2, "the weights").dim(1);
  const Dims sizes = node.Has("qkv_hidden_sizes")
                         ? ToDims(node.PerAxis("qkv_hidden_sizes", 3, 1))
                         : Dims(3, FloorDiv(width, 3));
  Require(Eq(sizes[0] + sizes[1] + sizes[2], width),
          "the weights must have a column for each feature of the queries, "
          "keys and values");
  const auto part = [&](const Dim& first, const Dim& count) {
    Array y = project(first, count);
    if (const Array bias = node.OptionalInput(2))
      y = y + bias.OfShape({width}).Slice(0, first, count);
    return SplitHeads(y, node.Positive("num_heads"));
  };
  Heads heads = {part(0, sizes[0]), part(sizes[0], sizes[1]),
                 part(sizes[0] + sizes[1], sizes[2])};
  if (past) heads.Prepend(past.At(0, 0), past.At(0, 1));
  node.SetOutput(JoinHeads(heads.Attend(node, mask, scores_bias)));
  if (node.HasOutput(1))
    node.SetOutput(
        Concat({heads.keys.Unsqueeze(0), heads.values.Unsqueeze(0)}, 0), 1);
}

void ImportAttention(NodeImporter& node) {
  SelfAttention(node, node.OptionalInput(3), node.OptionalInput(4),
                node.OptionalInput(5), [&](const Dim& first, const Dim& count) {
                  return Matmul(node.Input(0),
                                node.Input(1).Slice(1, first, count));
                });
}

void ImportQAttention(NodeImporter& node) {
  const Quantized x = {node.Input(0), node.ScalarInput(3),
                       node.OptionalScalarInput(6)};
  const Quantized weights = {node.Input(1), node.Input(4),
                             node.OptionalInput(7)};
  SelfAttention(node, node.OptionalInput(5), node.OptionalInput(8), Array(),
                [&](const Dim& first, const Dim& count) {
                  return ScaledProduct(x, weights.Columns(first, count))
                      .Cast(x.scale.dtype());
                });
}

// Keys and values that come with their heads apart have had their bias already.
void ImportMultiHeadAttention(NodeImporter& node) {
  const Dim width = node.Input(0).OfRank(3, "the queries").dim(2);
  const Array bias = node.OptionalInput(3);
  const auto part = [&](size_t input) {
    const Array x = node.Input(input);
    if (x.rank() == 4) return x;
    const Dim first = width * static_cast<int64_t>(input);
    if (bias)
      Require(Le(first + x.dim(-1), bias.size()), "the bias is too short");
    return SplitHeads(
        bias ? x + bias.OfRank(1, "the bias").Slice(0, first, x.dim(-1)) : x,
        node.Positive("num_heads"));
  };
  Heads heads = {part(0), part(1), part(2)};
  if (node.OptionalInput(6)) heads.Prepend(node.Input(6), node.Input(7));
  const Array mask = node.OptionalInput(4);
  const Array scores_bias = node.OptionalInput(5);
  node.SetOutputs({JoinHeads(heads.Attend(node, mask, scores_bias)), heads.keys,
                   heads.values});
  if (node.HasOutput(3))
    node.SetOutput(heads.Attend(node, mask, scores_bias, "masked"), 3);
}

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's attention",
    {
        {"com.microsoft.Attention", 0, ImportAttention},
        {"com.microsoft.MultiHeadAttention", 0, ImportMultiHeadAttention},
        {"com.microsoft.QAttention", 0, ImportQAttention},
    });

}  // namespace
}  // namespace weft::onnx_import
