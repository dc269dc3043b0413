// Attention, linear attention and rotary embedding.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/onnx/control_flow.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/heads.h"
#include "frontends/onnx/ops/subscripts.h"
#include "ir/algebra/polynomial.h"
#include "ops/elements.h"

namespace weft::onnx_import {
namespace {

// Input `index` with its heads apart. The attribute `count` says how many.
Array HeadsOf(NodeImporter& node, size_t index, std::string_view count) {
  const Array x = node.Input(index).OfFloats();
  if (x.rank() == 3) return SplitHeads(x, node.Positive(count));
  if (const int64_t stated = node.Int(count, 0); stated != 0)
    Require(Eq(x.dim(1), stated),
            absl::StrCat(count, " is not the number of heads"));
  return x.OfRank(4, "an input with its heads apart");
}

Array ScaleFor(const Array& queries, std::optional<double> given) {
  return given ? Array::Of(*given, DType::kF64)
               : Array::Of(queries.dim(-1), DType::kF64)
                     .Map("sqrt")
                     .Map("reciprocal");
}

// The input `attn_mask`, which since opset 24 may lack the last keys.
Array GivenMask(NodeImporter& node, const Array& queries, const Dim& keys) {
  Array given = node.Input(3);
  const bool is_bool = given.dtype() == DType::kBool;
  if (!is_bool) given = given.Cast(WorkingDType(queries.dtype()));
  if (given.rank() > 0) {
    const Dim length = given.dim(-1);
    Require(Le(length, Max(keys, node.Since(24) ? 0 : 1)),
            "the mask is longer than the keys");
    const Expr broadcasts = And(Bool(!node.Since(24)), Eq(length, 1));
    const Dim missing = Simplify(Choose(broadcasts, Index(0), keys - length));
    given = given.PadAxis(-1, 0, SameDimension(length, keys) ? Dim(0) : missing,
                          Array::Of(is_bool ? 0 : -INFINITY, given.dtype()));
  }
  // The other axes stay 1 where they are, so that each row is searched once.
  Dims dims =
      Join({Dims(std::max<int64_t>(4 - given.rank(), 0), 1), given.dims()});
  for (int64_t d = 0; d < 3; ++d) {
    if (AsInt(dims[d]) != 1) dims[d] = queries.dim(d);
  }
  return given.BroadcastTo({dims[0], dims[1], dims[2], keys});
}

// Gives whether there is a bound on that side.
bool AddWindow(NodeImporter& node, const char* side,
               std::vector<Attribute>& attributes) {
  const std::string name = absl::StrCat(side, "_size");
  const int64_t size = node.Since(25) ? node.Int(name, -1) : -1;
  if (size < -1) Fail(name, " must be -1 or more, but is ", size);
  if (size >= 0) attributes.emplace_back(side, Index(size));
  return size >= 0;
}

void ImportAttention(NodeImporter& node) {
  Array queries = HeadsOf(node, 0, "q_num_heads");
  Array keys = HeadsOf(node, 1, "kv_num_heads");
  Array values = HeadsOf(node, 2, "kv_num_heads");
  const DType dtype = queries.dtype();
  Array offset;
  if (node.OptionalInput(4) || node.OptionalInput(5)) {
    offset = Array::Of(node.Input(4).dim(2));
    keys = Concat({node.Input(4), keys}, 2);
    values = Concat({node.Input(5), values}, 2);
  }
  node.SetOutput(keys, 1);
  node.SetOutput(values, 2);
  if (node.TypeAttribute("softmax_precision", dtype) == DType::kF64)
    queries = queries.Cast(DType::kF64);

  // The scale comes before the product, which might otherwise overflow.
  std::vector<Attribute> attributes = {{"scale", Real(1)}};
  const Array scale = ScaleFor(queries, node.Find<double>("scale"));
  if (const auto* known = scale.expr().TryAs<Constant>()) {
    attributes.emplace_back("query_scale", Real(known->tensor().Get(0).f));
  } else {
    queries = queries.Widened() * scale.Cast(WorkingDType(queries.dtype()));
  }
  if (const double cap = node.Float("softcap", 0); cap > 0)
    attributes.emplace_back("softcap", Real(cap));
  const bool is_causal = node.Flag("is_causal");
  if (is_causal) attributes.emplace_back("causal", Bool(true));
  const bool has_left = AddWindow(node, "left_window", attributes);
  const bool has_right = AddWindow(node, "right_window", attributes);

  Arrays masks;
  if (node.OptionalInput(3))
    masks.push_back(GivenMask(node, queries, keys.dim(2)));
  if (node.Since(24) && node.OptionalInput(6)) {
    const Array lengths = node.Input(6).OfShape({queries.dim(0)}).Along(0, 4);
    masks.push_back(Array::Iota(keys.dim(2)) < lengths);
    if (!offset) offset = lengths - queries.dim(2);
    // The padding of a cache may hold anything, and a weight of 0 keeps a NaN.
    values =
        Where(Array::Iota(values.dim(2)).Unsqueeze(1) < lengths, values, 0);
  }
  attributes.emplace_back("zero_masked_rows", Bool(!masks.empty() || has_left));
  Arrays operands = {queries, keys, values};
  operands.insert(operands.end(), masks.begin(), masks.end());
  if (offset && (is_causal || has_left || has_right)) {
    std::string roles;
    for (const Array& mask : masks)
      roles += mask.dtype() == DType::kBool ? "mask, " : "bias, ";
    attributes.emplace_back("roles", String(roles + "offset"));
    operands.push_back(offset);
  }
  const Array y = Apply("attention", operands, attributes).Cast(dtype);
  node.SetOutput(node.Input(0).rank() == 3 ? JoinHeads(y) : y);

  constexpr std::array kStages = {"product", "capped", "masked", "weights"};
  const int64_t stage = node.Int("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(kStages))
    Fail("there is no qk_matmul_output_mode ", stage);
  if (!node.HasOutput(3)) return;
  attributes.emplace_back("stage", String(kStages[stage]));
  node.SetOutput(Apply("attention", operands, attributes).Cast(dtype), 3);
}

// Each head of [batch, heads, tokens, width], `times` times in a row.
Array RepeatHeads(const Array& x, int64_t times) {
  if (times == 1) return x;
  return x.Unsqueeze(2)
      .BroadcastTo(Join({x.dims(0, 2), {times}, x.dims(2)}))
      .Reshape(Join({{x.dim(0), x.dim(1) * times}, x.dims(2)}));
}

// The state is a matrix for each head of the values: the sum of the outer
// products of keys and values.
void ImportLinearAttention(NodeImporter& node) {
  const int64_t key_heads = node.Positive("kv_num_heads");
  const int64_t query_heads = node.Positive("q_num_heads");
  int64_t heads = key_heads;
  if (node.Since(29) && node.Int("v_num_heads", 0) != 0) {
    heads = node.Positive("v_num_heads");
    if (query_heads != key_heads || heads % key_heads != 0)
      Fail(
          "v_num_heads must be a multiple of kv_num_heads, and q_num_heads "
          "equal to that");
  }
  const Array queries =
      RepeatHeads(SplitHeads(node.Input(0).OfFloats().Widened(), query_heads),
                  heads / key_heads);
  const bool shows_states = node.Since(29) && node.HasOutput(2);
  const auto per_token = [&](size_t input, const Dim& parts) {
    const Array x = node.Input(input);
    return SplitHeads(x.OfShape({queries.dim(0), queries.dim(2), x.dim(-1)})
                          .Cast(queries.dtype()),
                      parts);
  };
  const Array keys = RepeatHeads(per_token(1, key_heads), heads / key_heads);
  const Array values = per_token(2, heads);
  const std::string_view rule =
      node.Choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  const Array decays =
      rule.starts_with("gated") ? per_token(4, heads).Map("exp") : Array();
  const Array rates =
      rule.ends_with("delta") ? per_token(5, node.Input(5).dim(-1)) : Array();
  node.Int("chunk_size", 0);  // A hint that changes no result.
  const Dims dims = {keys.dim(0), heads, keys.dim(3), values.dim(3)};
  const Array past = node.OptionalInput(3);
  const Array initial = past ? past.OfShape(dims).Cast(keys.dtype())
                             : Array::Of(0.0, keys.dtype()).BroadcastTo(dims);
  const Step last =
      Iterate(keys.dim(2), {initial}, [&](const Dim& i, const Arrays& state) {
        const Array decayed =
            decays ? state[0] * decays.At(2, i).Unsqueeze(-1) : state[0];
        Array value = values.Slice(2, i, 1);
        if (rates)
          value = (value - Matmul(keys.Slice(2, i, 1), decayed)) *
                  rates.Slice(2, i, 1);
        const Array next =
            (decayed + (keys.At(2, i).Unsqueeze(-1) * value)).OfShape(dims);
        Step step = {{next},
                     {GroupedProduct(queries.Slice(2, i, 1), next).Squeeze(2)}};
        if (shows_states) step.outputs.push_back(next);
        return step;
      });
  const double given = node.Float("scale", 0);
  const Array scale =
      ScaleFor(queries, given != 0 ? std::optional(given) : std::nullopt)
          .Cast(keys.dtype());
  const DType dtype = node.Input(0).dtype();
  const DType state_dtype = past ? past.dtype() : dtype;
  node.SetOutputs(
      {JoinHeads(last.outputs[0].MoveAxis(0, 2) * scale).Cast(dtype),
       last.state[0].Cast(state_dtype)});
  if (shows_states)
    node.SetOutput(last.outputs[1].MoveAxis(0, 1).Cast(state_dtype), 2);
}

void ImportRotaryEmbedding(NodeImporter& node) {
  const Array x = HeadsOf(node, 0, "num_heads");
  std::vector<Attribute> attributes = {
      {"interleaved", Bool(node.Flag("interleaved"))}};
  const int64_t width = node.Int("rotary_embedding_dim", 0);
  if (width != 0) attributes.emplace_back("width", Index(width));
  const Dim half = FloorDiv(width != 0 ? Dim(width) : x.dim(3), 2);
  const auto table = [&](size_t input) {
    Array values = node.Input(input);
    if (const Array positions = node.OptionalInput(3))
      values = values.Gather(WrapIndex(positions, values.dim(0)));
    return values.OfRank(3, "the angles")
        .OfShape({values.dim(0), values.dim(1), half})
        .Unsqueeze(1);
  };
  const Array y = Apply("rotary", {x, table(1), table(2)}, attributes);
  node.SetOutput(node.Input(0).rank() == 3 ? JoinHeads(y) : y);
}

const bool kRegistered = RegisterImporters(
    "attention", {
                     {"Attention", 23, ImportAttention},
                     {"LinearAttention", 27, ImportLinearAttention},
                     {"RotaryEmbedding", 23, ImportRotaryEmbedding},
                 });

}  // namespace

}  // namespace weft::onnx_import
