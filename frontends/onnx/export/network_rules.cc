// Activations, windows, norms, resizing and attention. Each rule declines a
// call for which ONNX's op means something else, or which ONNX Runtime does not
// run.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/export/operators.h"
#include "frontends/onnx/export/rules.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"

namespace weft::onnx_export {
namespace {

using enum DType;

constexpr int64_t kMostSpatialAxes = 3;
// A gate that decays exponentially has underflowed by here.
constexpr double kGateClosed = -1000;

// ONNX's attributes are `f32`, as are most of ONNX Runtime's kernels.
bool IsNarrowFloat(DType dtype) { return IsFloat(dtype) && dtype != kF64; }

bool HasOneDType(const Site& call) {
  return std::ranges::all_of(call.args(), [&](const Expr& arg) {
    return arg.dtype() == call.dtype(0);
  });
}

// A scalar that does not hold if an element is NaN or infinite. It may also not
// hold where their sum overflows.
Value SeemsFinite(const Value& x) {
  const Value sum = Emit("ReduceSum", {Convert(x, kF32)}, {{"keepdims", 0}});
  return Emit("Abs", {sum}) < INFINITY;
}

// `usual` where the scalar holds, and otherwise the result of Weft's formula.
Value IfOrByDefinition(const Site& call, const Value& holds,
                       const Value& usual) {
  return call.builder.Branch(
      holds, [&] { return Values{usual}; },
      [&] { return Values{call.by_definition()}; })[0];
}

// ONNX's formula gives NaN at -inf for those with a `floor`, below which the
// result is constant.
Rule Activation(const char* op, double floor = -INFINITY) {
  return [=](const Site& call) -> Value {
    if (!IsNarrowFloat(call.dtype(0))) return {};
    NodeAttributes attributes;
    for (const AttributeSpec& spec : call.op().attributes) {
      const std::string name(spec.name);
      if (spec.kind != AttributeKind::kFloat) continue;
      if (call.Float(name) <= 0 || !std::isfinite(call.Float(name))) return {};
      attributes.push_back({name, call.Float(name)});
    }
    const Value x = call[0];
    return EmitOnNumbers(
        op, {std::isinf(floor) ? x : Apply(BinaryOp::kMax, x, x.Like(floor))},
        attributes);
  };
}

// ONNX's Celu takes only `f32`.
Value WriteCelu(const Site& call) {
  return call.dtype(0) == kF32 ? Activation("Celu")(call) : Value();
}

// ONNX's approximation adds 1 to a tanh, which cancels for negative arguments.
Value WriteGelu(const Site& call) {
  return call.Flag("approximate") ? Value()
                                  : Activation("Gelu", kGateClosed)(call);
}

Value WritePRelu(const Site& call) {
  if (!IsNarrowFloat(call.dtype(0)) ||
      !SameDimensions(call.dims(0), call.result.dims()))
    return {};
  return EmitOnNumbers("PRelu", {call[0], call[1]});
}

Rule AlongAxis(const char* op) {
  return [op](const Site& call) {
    return EmitOnNumbers(op, {call[0]}, {{"axis", call.AxisOf("axis")}});
  };
}

// The attributes of a pool, unless ONNX Runtime refuses its window.
std::optional<NodeAttributes> PoolAttributes(const Site& call) {
  const Ints kernel = call.Ints("kernel");
  const Ints pads = call.Ints("pads");
  if (std::ssize(kernel) > kMostSpatialAxes) return std::nullopt;
  for (size_t i = 0; i < pads.size(); ++i) {
    if (pads[i] >= kernel[i % kernel.size()]) return std::nullopt;
  }
  NodeAttributes attributes = WindowAttributes(call);
  attributes.push_back({"kernel_shape", kernel});
  if (call.Flag("ceil_mode")) {
    // Before this, a last window could start in the padding.
    call.builder.NeedOpset(22);
    attributes.push_back({"ceil_mode", 1});
  }
  return attributes;
}

// ONNX Runtime's MaxPool passes over NaN, and never gives -inf. A second pool,
// of the kind of each element, finds the windows where that matters.
Value WriteMaxPool(const Site& call) {
  const DType dtype = call.dtype(0);
  const std::optional<NodeAttributes> attributes = PoolAttributes(call);
  if (!attributes || (!IsFloat(dtype) && ByteWidth(dtype) > 1)) return {};
  return WithChannelsFirst(call, [&](const Value& x) {
    const Value y = EmitOnNumbers("MaxPool", {x}, *attributes);
    if (!IsFloat(dtype)) return y;
    const Value kinds =
        Convert(~(x <= -INFINITY), kF32) + Convert(IsNan(x), kF32);
    const Value worst = Emit("MaxPool", {kinds}, *attributes);
    return Where(worst < 1, y.Like(-INFINITY),
                 Where(worst >= 2, y.Like(NAN), y));
  });
}

Value WriteAvgPool(const Site& call) {
  std::optional<NodeAttributes> attributes = PoolAttributes(call);
  if (!attributes || !IsNarrowFloat(call.dtype(0))) return {};
  attributes->push_back({"count_include_pad", call.Int("count_include_pad")});
  return WithChannelsFirst(call, [&](const Value& x) {
    return EmitOnNumbers("AveragePool", {x}, *attributes);
  });
}

Value WriteConvTranspose(const Site& call) {
  const int64_t rank = call.rank(0) - 2;
  if (!IsNarrowFloat(call.dtype(0)) || call.dtype(1) != call.dtype(0))
    return {};
  const auto entry = [&](const char* name, int64_t d, int64_t otherwise) {
    return call.Ints(name).empty() ? otherwise : call.Ints(name)[d];
  };
  Ints pads(2 * rank);
  Ints extra(rank);
  Ints strides;
  Ints dilations;
  for (int64_t d = 0; d < rank; ++d) {
    strides.push_back(entry("strides", d, 1));
    dilations.push_back(entry("dilations", d, 1));
    const Expr whole = ((call.dims(0)[2 + d] - 1) * strides[d]) +
                       ((call.dims(1)[2 + d] - 1) * dilations[d]) + 1;
    const Expr start =
        call.args().size() > 3 ? call.dims(3)[d] : Index(entry("pads", d, 0));
    const std::optional<int64_t> after =
        AsInt(CanonicalDimension(whole - start - call.result.dims()[2 + d]));
    if (AsInt(start).value_or(-1) < 0 || !after || -*after >= strides[d])
      return {};
    pads[d] = *AsInt(start);
    pads[rank + d] = std::max<int64_t>(*after, 0);
    extra[d] = std::max<int64_t>(-*after, 0);
  }
  return EmitOnNumbers("ConvTranspose", {call[0], call[1]},
                       {{"strides", strides},
                        {"dilations", dilations},
                        {"pads", pads},
                        {"output_padding", extra},
                        {"group", call.Int("groups")}});
}

Value WriteBatchNorm(const Site& call) {
  if (!IsNarrowFloat(call.dtype(0)) || !HasOneDType(call)) return {};
  return EmitOnNumbers("BatchNormalization",
                       {call[0], call[1], call[2], call[3], call[4]},
                       {{"epsilon", call.Float("epsilon")}});
}

// ONNX normalises over all the axes from one on. Its scale is not optional, and
// RMSNormalization has no bias.
Value WriteNorm(const Site& call, bool is_rms) {
  Ints axes = call.Ints("axes");
  for (int64_t& axis : axes) axis += axis < 0 ? call.rank(0) : 0;
  const int64_t first = call.rank(0) - std::ssize(axes);
  if (!IsNarrowFloat(call.dtype(0)) || !HasOneDType(call) || axes.empty() ||
      std::ranges::min(axes) != first)
    return {};
  const List<Expr> dims = call.dims(0).subspan(first);
  if (AsInt(Product(dims)).value_or(0) == 0) return {};
  // Only the formula checks the symbolic shape of a scale or a bias.
  for (size_t arg = 1; arg < call.args().size(); ++arg) {
    for (int64_t back = 1; back <= call.rank(arg); ++back) {
      const Expr& own = call.dims(arg)[call.rank(arg) - back];
      if (AsInt(own) != 1 &&
          !SameDimension(own, call.dims(0)[call.rank(0) - back]))
        return {};
    }
  }
  const auto fits = [&](size_t arg) {
    return call[arg] && SameDimensions(call.dims(arg), dims);
  };
  const bool takes_bias = !is_rms && fits(1) && fits(2);
  if (is_rms) call.builder.NeedOpset(23);
  Value y = EmitOnNumbers(
      is_rms ? "RMSNormalization" : "LayerNormalization",
      {call[0], fits(1) ? call[1] : Expand(call[0].Like(1), call.ListOf(dims)),
       takes_bias ? call[2] : Value()},
      {{"axis", first}, {"epsilon", call.Float("epsilon")}});
  if (call[1] && !fits(1)) y = y * call[1];
  if (call[2] && !takes_bias) y = y + call[2];
  return y;
}

// Whether each scale that `resize` is given is the new length over the old.
bool ScalesFollowSizes(const Site& call, const Ints& axes) {
  if (!call[2]) return true;
  const Tensor fractions = call[2].known();
  if (!fractions.defined() || IsFloat(fractions.dtype())) return false;
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    if (!SameDimension(call.dims(1)[i] * fractions.Get((2 * i) + 1).i,
                       call.dims(0)[axes[i]] * fractions.Get(2 * i).i))
      return false;
  }
  return true;
}

bool DifferByPowerOfTwo(const Expr& a, const Expr& b) {
  for (int64_t factor = 1; factor <= 64; factor *= 2) {
    if (SameDimension(a * factor, b) || SameDimension(a, b * factor))
      return true;
  }
  return false;
}

Value WriteResize(const Site& call) {
  const int64_t rank = call.rank(0);
  Ints axes(call.rank(1));
  std::iota(axes.begin(), axes.end(), rank - call.rank(1));
  if (call.Find("axes")) axes = call.Ints("axes");
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  const std::string mode = call.Text("mode");
  const std::string coordinates = call.Text("coordinates");
  if (call.dtype(0) != kF32 || axes.empty() || coordinates.starts_with("tf_") ||
      call.Flag("antialias") || !ScalesFollowSizes(call, axes))
    return {};
  const Values inputs = {call[0], {}, {}, call.ListOf(call.result.dims())};
  NodeAttributes attributes = {{"mode", mode},
                               {"coordinate_transformation_mode", coordinates}};
  if (mode == "nearest") {
    // A runtime finds the pixel in floats, which at other ratios miss the ties.
    const bool is_exact = std::ranges::all_of(axes, [&](int64_t axis) {
      return DifferByPowerOfTwo(call.dims(0)[axis], call.result.dims()[axis]);
    });
    if (!is_exact || coordinates == "align_corners" ||
        call.Text("rounding") == "by_scale")
      return {};
    attributes.push_back({"nearest_mode", call.Text("rounding")});
    return Emit("Resize", inputs, attributes);
  }
  if (std::ranges::min(axes) < 2 || (mode == "cubic" ? rank != 4 : rank > 5))
    return {};
  if (mode == "cubic") {
    attributes.push_back({"cubic_coeff_a", call.Float("cubic_coefficient")});
    attributes.push_back({"exclude_outside", call.Int("exclude_outside")});
  }
  // In ONNX a sample without weight still passes on its NaN or infinity.
  return IfOrByDefinition(call, SeemsFinite(call[0]),
                          Emit("Resize", inputs, attributes));
}

// ONNX's op takes [batch, heads, tokens, width], and an angle for each pair
// that all the heads share.
Value WriteRotary(const Site& call) {
  if (call.dtype(0) != kF32 || !HasOneDType(call) || call.rank(0) != 4)
    return {};
  const List<Expr> x = call.dims(0);
  const int64_t whole = AsInt(x[3]).value_or(0);
  const int64_t width = call.Find("width") ? call.Int("width") : whole;
  if (whole == 0 || width == 0) return {};
  const std::vector<Expr> wanted = {x[0], Index(1), x[2], Index(width / 2)};
  Values inputs = {call[0]};
  for (const size_t arg : {1, 2}) {
    const List<Expr> dims = call.dims(arg);
    if (dims.size() > 4 || AsInt(dims.back()) != width / 2) return {};
    for (size_t d = 0; d < dims.size(); ++d) {
      if (AsInt(dims[d]) != 1 &&
          !SameDimension(dims[d], wanted[4 - dims.size() + d]))
        return {};
    }
    inputs.push_back(Emit("Squeeze", {Expand(call[arg], call.ListOf(wanted)),
                                      call.builder.Integers({1})}));
  }
  call.builder.NeedOpset(23);
  return Emit("RotaryEmbedding", inputs,
              {{"interleaved", call.Int("interleaved")},
               {"rotary_embedding_dim", width}});
}

// Whether it is plain attention over [batch, heads, tokens, width], which is
// causal, or has one mask or bias, or neither.
bool SuitsOnnxAttention(const Site& call) {
  for (const size_t arg : {0, 1, 2}) {
    if (call.dtype(arg) != kF32 || call.rank(arg) != 4) return false;
  }
  const List<Expr> queries = call.dims(0);
  const List<Expr> keys = call.dims(1);
  const std::string roles = call.Find("roles") ? call.Text("roles") : "bias";
  return call.result.rank() == 4 &&
         SameDimensions(call.result.dims().first(3), queries.first(3)) &&
         SameDimensions(keys.first(3), call.dims(2).first(3)) &&
         SameDimension(queries[0], keys[0]) &&
         SameDimension(queries[3], keys[3]) &&
         call.args().size() <= (call.Flag("causal") ? 3 : 4) &&
         (roles == "bias" || roles == "mask") &&
         call.Text("stage") == "output" && !call.Find("left_window") &&
         !call.Find("right_window") && call.Float("softcap") == 0 &&
         call.Float("fill") == -INFINITY;
}

// Runtimes disagree on rows that are wholly masked, and on what a mask does to
// a NaN. The formula serves the calls that have either.
Value WriteAttention(const Site& call) {
  if (!SuitsOnnxAttention(call)) return {};
  const double width = static_cast<double>(AsInt(call.dims(0)[3]).value_or(0));
  const double scale =
      (call.Find("scale") ? call.Float("scale") : 1 / std::sqrt(width)) *
      call.Float("query_scale") * call.Float("key_scale");
  if (!std::isfinite(scale) || scale <= 0) return {};
  Value is_usual =
      SeemsFinite(call[0]) & SeemsFinite(call[1]) & SeemsFinite(call[2]);
  Value bias = call[3];
  if (bias) {
    const Value zero = call[0].Like(0);
    bias = bias.dtype == kBool ? Where(bias, zero, zero.Like(-INFINITY))
                               : Convert(bias, kF32);
    bias = Expand(bias, call.ListOf({Index(1), Index(1), call.dims(0)[2],
                                     call.dims(1)[2]}));
    // Exporters mask with the least float, whose square overflows.
    const Value greatest = FoldAxes(BinaryOp::kMax, bias, {3});
    is_usual = is_usual & SeemsFinite(greatest * greatest);
  }
  call.builder.NeedOpset(23);
  const Value y = Emit("Attention", {call[0], call[1], call[2], bias},
                       {{"scale", scale}, {"is_causal", call.Int("causal")}});
  return IfOrByDefinition(call, is_usual & SeemsFinite(y), y);
}

}  // namespace

NodeAttributes WindowAttributes(const OpCall& call) {
  NodeAttributes attributes;
  for (const char* name : {"strides", "pads", "dilations"}) {
    if (!call.Ints(name).empty()) attributes.push_back({name, call.Ints(name)});
  }
  return attributes;
}

Value WithChannelsFirst(const Site& call,
                        absl::FunctionRef<Value(const Value&)> op) {
  if (!call.Flag("channels_last")) return op(call[0]);
  Ints there(call.rank(0));
  std::iota(there.begin(), there.end(), 0);
  Ints back = there;
  std::rotate(there.begin() + 1, there.end() - 1, there.end());
  std::rotate(back.begin() + 1, back.begin() + 2, back.end());
  return Emit("Transpose",
              {op(Emit("Transpose", {call[0]}, {{"perm", there}}))},
              {{"perm", back}});
}

Rules NetworkRules() {
  return {
      {"attention", WriteAttention},
      {"avg_pool", WriteAvgPool},
      {"batch_norm", WriteBatchNorm},
      {"celu", WriteCelu},
      {"conv_transpose", WriteConvTranspose},
      {"elu", Activation("Elu")},
      {"gelu", WriteGelu},
      {"hard_sigmoid", Activation("HardSigmoid")},
      {"hard_swish", Activation("HardSwish", -3)},
      {"layer_norm", [](const Site& call) { return WriteNorm(call, false); }},
      {"leaky_relu", Activation("LeakyRelu")},
      {"log_softmax", AlongAxis("LogSoftmax")},
      {"max_pool", WriteMaxPool},
      {"mish", Activation("Mish", kGateClosed)},
      {"prelu", WritePRelu},
      {"resize", WriteResize},
      {"rms_norm", [](const Site& call) { return WriteNorm(call, true); }},
      {"rotary", WriteRotary},
      {"selu", Activation("Selu")},
      {"sigmoid",
       [](const Site& call) { return EmitOnNumbers("Sigmoid", {call[0]}); }},
      {"softmax", AlongAxis("Softmax")},
      {"softplus", Activation("Softplus")},
  };
}

}  // namespace weft::onnx_export
