// Attention, linear attention and rotary embedding.

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "frontends/onnx/control_flow.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/subscripts.h"
#include "ir/algebra/polynomial.h"

namespace weft::onnx_import {
namespace {

// [batch, tokens, heads * width] as [batch, heads, tokens, width], and back.
Array SplitHeads(const Array& x, const Dim& heads) {
  x.OfRank(3, "an input with its heads together");
  return x.Reshape({x.dim(0), x.dim(1), heads, FloorDiv(x.dim(2), heads)})
      .Transpose({0, 2, 1, 3});
}

Array JoinHeads(const Array& x) {
  return x.Transpose({0, 2, 1, 3})
      .Reshape({x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

// Input `index` with its heads apart. The attribute `count` says how many.
Array HeadsOf(NodeImporter& node, size_t index, std::string_view count) {
  const Array x = node.Input(index).OfFloats();
  if (x.rank() == 3) return SplitHeads(x, node.Positive(count));
  if (const int64_t stated = node.Int(count, 0); stated != 0)
    Require(Eq(x.dim(1), stated),
            absl::StrCat(count, " is not the number of heads"));
  return x.OfRank(4, "an input with its heads apart");
}

// The product of [batch, heads, rows, depth] and a matrix for each group of
// heads.
Array GroupedProduct(const Array& x, const Array& shared) {
  const Dim groups = shared.dim(1);
  if (AsInt(Simplify(Eq(x.dim(1), groups))) == 1) return Matmul(x, shared);
  Require(Eq(FloorMod(x.dim(1), groups), 0),
          "the heads of the keys do not divide those of the queries");
  const Array product =
      Matmul(x.Reshape({x.dim(0), groups, FloorDiv(x.dim(1), groups) * x.dim(2),
                        x.dim(3)}),
             shared);
  return product.Reshape({product.dim(0), x.dim(1), x.dim(2), shared.dim(3)});
}

Array ScaleFor(const Array& queries, std::optional<double> given) {
  return given ? Array::Of(*given, DType::kF64)
               : Array::Of(queries.dim(-1), DType::kF64)
                     .Map("sqrt")
                     .Map("reciprocal");
}

// Which keys each query attends to, and what is added to their scores. Either
// may be null. They broadcast to [batch, heads, queries, keys].
struct Mask {
  Array allows;
  Array bias;
  // Whether it may leave a query without any key.
  bool may_be_full = false;

  void Restrict(const Array& more) { allows = allows ? allows & more : more; }

  Array Applied(const Array& scores) const {
    const Array biased = bias ? scores + bias : scores;
    return allows ? Where(allows, biased, -INFINITY) : biased;
  }

  // The softmax of a row that is wholly masked is NaN, and is defined as 0.
  Array WithFullRowsZero(const Array& rows) const {
    if (!may_be_full) return rows;
    Mask open = *this;
    if (bias) open.Restrict(NotEqual(bias, -INFINITY));
    return Where(open.allows.Reduce("max", {-1}), rows, 0);
  }
};

// Adds the input `attn_mask`, which since opset 24 may lack the last keys.
void AddGivenMask(NodeImporter& node, const Array& scores, Mask& mask) {
  Array given = node.OptionalInput(3);
  if (!given) return;
  const bool is_bool = given.dtype() == DType::kBool;
  if (!is_bool) given = given.Cast(scores.dtype());
  if (given.rank() > 0) {
    const Dim length = given.dim(-1);
    const Dim keys = scores.dim(3);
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
  for (size_t d = 0; d < 4; ++d) {
    if (d == 3 || AsInt(dims[d]) != 1)
      dims[d] = scores.dim(static_cast<int64_t>(d));
  }
  dims.resize(4);
  (is_bool ? mask.allows : mask.bias) = given.BroadcastTo(dims);
  mask.may_be_full = true;
}

// How far a query may look to one side, or nothing if there is no bound.
std::optional<int64_t> WindowSize(NodeImporter& node, std::string_view name) {
  const int64_t size = node.Since(25) ? node.Int(name, -1) : -1;
  if (size < -1) Fail(name, " must be -1 or more, but is ", size);
  return size < 0 ? std::nullopt : std::optional(size);
}

// `lengths` are those of the sequences without their padding, or null. `offset`
// is the position of the first query among the keys.
Mask MaskOf(NodeImporter& node, const Array& scores, const Array& lengths,
            const Array& offset) {
  Mask mask;
  AddGivenMask(node, scores, mask);
  const Array keys = Array::Iota(scores.dim(3));
  const std::optional<int64_t> left = WindowSize(node, "left_window_size");
  std::optional<int64_t> right = WindowSize(node, "right_window_size");
  if (node.Flag("is_causal")) right = 0;
  if (left || right) {
    const Array queries = Array::Iota(scores.dim(2)).Unsqueeze(1) + offset;
    if (left) mask.Restrict(queries - keys <= Index(*left));
    if (right) mask.Restrict(keys - queries <= Index(*right));
  }
  if (lengths) mask.Restrict(keys < lengths);
  mask.may_be_full |= left || lengths;
  return mask;
}

void ImportAttention(NodeImporter& node) {
  const Array queries = HeadsOf(node, 0, "q_num_heads");
  Array keys = HeadsOf(node, 1, "kv_num_heads");
  Array values = HeadsOf(node, 2, "kv_num_heads");
  Dim past = 0;
  if (node.OptionalInput(4) || node.OptionalInput(5)) {
    past = node.Input(4).dim(2);
    keys = Concat({node.Input(4), keys}, 2);
    values = Concat({node.Input(5), values}, 2);
  }
  const DType dtype = queries.dtype();
  const Array scale = ScaleFor(queries, node.Find<double>("scale"));
  const Array wide = queries.Widened();
  const Array product = GroupedProduct(wide * scale.Cast(wide.dtype()),
                                       keys.Widened().Transpose({0, 1, 3, 2}));
  const double cap = node.Float("softcap", 0);
  const Array capped = cap > 0 ? (product / cap).Map("tanh") * cap : product;
  const Array lengths =
      node.Since(24) && node.OptionalInput(6)
          ? node.Input(6).OfShape({product.dim(0)}).Along(0, 4)
          : Array();
  const Mask mask =
      MaskOf(node, capped, lengths,
             lengths && !node.OptionalInput(4) ? lengths - product.dim(2)
                                               : Array::Of(past));
  const Array masked = mask.Applied(capped);
  const bool needs_f64 =
      node.TypeAttribute("softmax_precision", dtype) == DType::kF64;
  const Array weights = (needs_f64 ? masked.Cast(DType::kF64) : masked)
                            .Map("softmax")
                            .Cast(wide.dtype());
  Array read = values.Cast(wide.dtype());
  // The padding of a cache may hold anything, and a weight of 0 keeps a NaN.
  if (lengths)
    read = Where(Array::Iota(read.dim(2)).Unsqueeze(1) < lengths, read, 0);
  const Array y =
      mask.WithFullRowsZero(GroupedProduct(weights, read)).Cast(dtype);
  node.SetOutputs({node.Input(0).rank() == 3 ? JoinHeads(y) : y, keys, values});
  const Arrays stages = {product, capped, masked, weights};
  const int64_t stage = node.Int("qk_matmul_output_mode", 0);
  if (stage < 0 || stage >= std::ssize(stages))
    Fail("there is no qk_matmul_output_mode ", stage);
  if (!node.HasOutput(3)) return;
  const Array shown =
      stage == 3 ? mask.WithFullRowsZero(weights) : stages[stage];
  node.SetOutput(shown.Cast(dtype), 3);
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
  const Array x = HeadsOf(node, 0, "num_heads").Widened();
  const int64_t stated = node.Int("rotary_embedding_dim", 0);
  const Dim rotated = stated != 0 ? Dim(stated) : x.dim(3);
  Require(And(Eq(FloorMod(rotated, 2), 0),
              And(Ge(rotated, 0), Le(rotated, x.dim(3)))),
          "the rotated width must be even, and fit in a head");
  const Dim half = FloorDiv(rotated, 2);
  const auto table = [&](size_t input) {
    Array values = node.Input(input);
    if (const Array positions = node.OptionalInput(3))
      values = values.Gather(WrapIndex(positions, values.dim(0)));
    return values.OfRank(3, "the angles")
        .OfShape({values.dim(0), values.dim(1), half})
        .Widened()
        .Unsqueeze(1);
  };
  const Array cosines = table(1);
  const Array sines = table(2);
  const bool is_interleaved = node.Flag("interleaved");
  const Array a = x.Slice(3, 0, half, is_interleaved ? 2 : 1);
  const Array b =
      is_interleaved ? x.Slice(3, 1, half, 2) : x.Slice(3, half, half);
  const Array real = (cosines * a) - (sines * b);
  const Array imaginary = (sines * a) + (cosines * b);
  const int64_t pair_axis = is_interleaved ? 4 : 3;
  const Array pairs = Concat(
      {real.Unsqueeze(pair_axis), imaginary.Unsqueeze(pair_axis)}, pair_axis);
  const Array y = Concat({pairs.Reshape(Join({x.dims(0, 3), {rotated}})),
                          x.Slice(3, rotated, x.dim(3) - rotated)},
                         3)
                      .Cast(node.Input(0).dtype());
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
