// GroupQueryAttention and the rotary embeddings, which ONNX Runtime GenAI's
// builder writes for a language model.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/heads.h"

namespace weft::onnx_import {
namespace {

// The tables are [batch, tokens, pairs], and may cover only a part of a head.
Array Rotated(const Array& x, const Array& cosines, const Array& sines,
              bool interleaved) {
  const std::optional<int64_t> pairs = AsInt(cosines.dim(-1));
  if (!pairs)
    UnsupportedBeforeCall(
        "a table of angles of a symbolic width, which --dim can fix");
  return Apply(
      "rotary",
      {x, cosines.Unsqueeze(-3), sines.OfShape(cosines.dims()).Unsqueeze(-3)},
      {{"interleaved", Bool(interleaved)}, {"width", Index(2 * *pairs)}});
}

// `angles` gives the rows of a table for the tokens of `x`.
void ImportRotation(
    NodeImporter& node,
    absl::FunctionRef<Array(const Array& table, const Array& x)> angles) {
  if (node.Flag("is_packed_batching"))
    Unsupported("rotary embedding of a packed batch");
  node.Float("scale", 1);  // ONNX Runtime does not read it.
  Array x = node.Input(0).OfFloats();
  const Array cosines = node.Input(2).OfRank(2, "the cosines");
  const int64_t heads = node.Int("num_heads", 0);
  const int64_t rotated = node.Int("rotary_embedding_dim", 0);
  if (rotated > 0)
    UnsupportedUnless(Le(cosines.dim(1) * 2, rotated),
                      "tables of angles that are wider than the rotation");
  if (x.rank() == 3)
    x = SplitHeads(x, rotated > 0 && heads > 0
                          ? Dim(heads)
                          : FloorDiv(x.dim(2), cosines.dim(1) * 2));
  Require(Eq(cosines.dim(1) * 2,
             rotated > 0 ? Dim(rotated) : x.OfRank(4, "the input").dim(3)),
          "the tables must have a column for each pair that is rotated");
  const Array y = Rotated(x, angles(cosines, x), angles(node.Input(3), x),
                          node.Flag("interleaved"));
  node.SetOutput(node.Input(0).rank() == 3 ? JoinHeads(y) : y);
}

// One position is that of the first token.
void ImportRotaryEmbedding(NodeImporter& node) {
  const Array given = node.Input(1);
  ImportRotation(node, [&](const Array& table, const Array& x) {
    return table.Gather(given.rank() == 2
                            ? given.OfShape({x.dim(0), x.dim(2)})
                            : given.Reshape({1, 1}) + Array::Iota(x.dim(2)));
  });
}

// Each pair takes its position in time, in height or in width.
void ImportMRotaryEmbedding(NodeImporter& node) {
  const Ints section = node.PerAxis("mrope_section", 3, 0);
  const bool takes_turns = node.Flag("mrope_layout");
  ImportRotation(node, [&](const Array& table, const Array& x) {
    const Array rows =
        table.Gather(node.Input(1).OfShape({3, x.dim(0), x.dim(2)}));
    const Array pair = Array::Iota(table.dim(1));
    const auto follows = [&](int64_t stream) {
      return takes_turns
                 ? Equal(Remainder(pair, 3), Index(stream)) &
                       (pair < Index(3 * section[stream]))
                 : pair >= Index(section[0] + ((stream - 1) * section[1]));
    };
    return Where(follows(2), rows.At(0, 2),
                 Where(follows(1), rows.At(0, 1), rows.At(0, 0)));
  });
}

// The cache after a step. Each row of the batch has its first `starts` past
// tokens, then the new ones, and then zeros up to `length`. `past` may be null.
Array Appended(const Array& past, const Array& fresh, const Array& starts,
               const Dim& length) {
  const Dims empty = {fresh.dim(0), fresh.dim(1), 0, fresh.dim(3)};
  const Array held =
      past ? past.OfShape({empty[0], empty[1], past.dim(2), empty[3]})
           : Array::Of(0.0, fresh.dtype()).BroadcastTo(empty);
  return CallOf("append_rows",
                {held.expr(), fresh.expr(), starts.expr(), Shape({length})});
}

class GroupQueryAttention {
 public:
  explicit GroupQueryAttention(NodeImporter& node) : node_(node) {
    if (node.Flag("sliding_window_cache") ||
        node.Int("kv_cache_bit_width", 0) != 0)
      Unsupported("GroupQueryAttention with a windowed or a quantised cache");
    for (const char* name : {"k_quant_type", "v_quant_type"})
      node.Choice(name, {"NONE"});
    ReadHeads();
    const Dim tokens = queries_.dim(2);
    total_ = Extent(node.IntegerInput(6));
    const Array ends =
        node.Input(5).Cast(DType::kI64).Reshape({queries_.dim(0)}) + 1;
    const Array valid = node.OptionalInput(16);
    starts_ = valid ? ends - valid.Cast(DType::kI64).OfShape(ends.dims())
                    : Maximum(ends - tokens, 0);
    const Array past = node.OptionalInput(3);
    const Dim held = past ? past.OfRank(4, "the past keys").dim(2) : Dim(0);
    Require(
        ((starts_ >= 0) & (starts_ <= held) & (ends > 0) & (ends <= total_))
            .ReduceAll("min")
            .Element(),
        "seqlens_k does not fit the cache, or exceeds total_sequence_length");
    Rotate();
    const Dim length = Extent(Max(total_, held));
    keys_ = Appended(past, keys_, starts_, length);
    values_ = Appended(node.OptionalInput(4), values_, starts_, length);
    ends_ = ends;
  }

  void SetOutputs() {
    const Array sinks = Sinks();
    const Array weights = sinks ? WeightsBeside(sinks) : Array();
    const Array y = sinks ? GroupedProduct(weights, values_) : Attend("output");
    node_.SetOutputs({JoinHeads(y), keys_, values_});
    const int64_t shown = node_.Int("qk_output", 0);
    if (!node_.HasOutput(3)) return;
    if (shown != 2)
      Unsupported("GroupQueryAttention's scores before the softmax");
    node_.SetOutput((sinks ? weights : Attend("weights")).Slice(3, 0, total_),
                    3);
  }

 private:
  void ReadHeads() {
    const int64_t heads = node_.Positive("num_heads");
    const int64_t groups = node_.Positive("kv_num_heads");
    const Array first = node_.Input(0).OfFloats();
    if (node_.OptionalInput(1)) {
      queries_ = SplitHeads(first, heads);
      const Dims dims = {first.dim(0), first.dim(1), queries_.dim(3) * groups};
      keys_ = SplitHeads(node_.Input(1).OfShape(dims), groups);
      values_ = SplitHeads(node_.Input(2).OfShape(dims), groups);
      return;
    }
    const Array all = SplitHeads(first, heads + (2 * groups));
    queries_ = all.Slice(1, 0, heads);
    keys_ = all.Slice(1, heads, groups);
    values_ = all.Slice(1, heads + groups, groups);
  }

  Array Normalized(const Array& x, size_t input, std::string_view epsilon) {
    const double own = node_.Float(
        epsilon, static_cast<float>(node_.Float("qk_norm_epsilon", 1e-6)));
    const Array scale = node_.OptionalInput(input);
    return scale ? Apply("rms_norm", {x, scale}, {{"epsilon", Real(own)}}) : x;
  }

  void Rotate() {
    queries_ = Normalized(queries_, 14, "q_norm_epsilon");
    keys_ = Normalized(keys_, 15, "k_norm_epsilon");
    const bool interleaved = node_.Flag("rotary_interleaved");
    // The tables may be given even if they are not used.
    for (const size_t table : {7, 8}) node_.OptionalInput(table);
    const Array given = node_.OptionalInput(9);
    if (!node_.Flag("do_rotary")) return;
    const Dim tokens = queries_.dim(2);
    Array positions = starts_.Unsqueeze(1) + Array::Iota(tokens);
    if (given) {
      // For a first prompt, ONNX Runtime reads only the first position.
      const Array is_first =
          Equal(Array::Of(total_), tokens) &
          Array::Of(node_.OptionalInput(16) ? 0.0 : 1.0, DType::kBool);
      positions = Where(is_first, given.Flat().At(0, 0) + Array::Iota(tokens),
                        given.OfShape(positions.dims()));
    }
    for (Array* each : {&queries_, &keys_})
      *each = Rotated(*each, node_.Input(7).Gather(positions),
                      node_.Input(8).Gather(positions), interleaved);
  }

  Array Attend(const char* stage) {
    Arrays operands = {queries_, keys_, values_};
    std::string roles;
    if (const Array bias = node_.OptionalInput(10)) {
      operands.push_back(
          bias.OfRank(4, "the bias").PadAxis(3, 0, keys_.dim(2) - bias.dim(3)));
      roles = "bias, ";
    }
    const int64_t window = node_.Int("local_window_size", -1);
    const bool is_causal = node_.Flag("causal", true);
    if (is_causal) {
      operands.push_back(starts_.Along(0, 4));
      roles += "offset, ";
    }
    // No token sees the padding after a short prompt.
    operands.push_back(Array::Iota(keys_.dim(2)) < ends_.Along(0, 4));
    std::vector<Attribute> attributes = {
        {"roles", String(roles + "mask")},
        {"causal", Bool(is_causal)},
        {"softcap", Real(node_.Float("softcap", 0))},
        {"zero_masked_rows", Bool(window > 0)},
        {"stage", String(stage)}};
    if (const double scale = node_.Float("scale", 0); scale != 0)
      attributes.emplace_back("scale", Real(scale));
    // The window counts the query's own token.
    if (window == 0) Unsupported("GroupQueryAttention with an empty window");
    if (window > 0) attributes.emplace_back("left_window", Index(window - 1));
    return Apply("attention", operands, attributes);
  }

  // One more score for each head, which takes weight and has no value.
  Array Sinks() {
    const bool is_smooth = node_.Int("smooth_softmax", 0) == 1;
    if (const Array given = node_.OptionalInput(11))
      return given.OfShape({queries_.dim(1)}).Along(1, 4);
    return is_smooth ? Array::Of(0.0, queries_.dtype()) : Array();
  }

  Array WeightsBeside(const Array& sinks) {
    const Array scores = Attend("masked");
    const Array last =
        sinks.Cast(scores.dtype()).BroadcastTo(Join({scores.dims(0, 3), {1}}));
    return Concat({scores, last}, 3).Map("softmax").Slice(3, 0, scores.dim(3));
  }

  NodeImporter& node_;
  Array queries_;
  Array keys_;
  Array values_;
  // For each row of the batch, how many tokens it has before the step, and
  // after.
  Array starts_;
  Array ends_;
  Dim total_;
};

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's attention",
    {
        {"com.microsoft.GroupQueryAttention", 0,
         [](NodeImporter& node) { GroupQueryAttention(node).SetOutputs(); }},
        {"com.microsoft.MRotaryEmbedding", 0, ImportMRotaryEmbedding},
        {"com.microsoft.RotaryEmbedding", 0, ImportRotaryEmbedding},
    });

}  // namespace
}  // namespace weft::onnx_import
