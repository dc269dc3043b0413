// Elementwise ops, those that move elements, and reductions.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>

#include "frontends/onnx/export/operators.h"
#include "frontends/onnx/export/rules.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"

namespace weft::onnx_export {
namespace {

// ONNX Runtime's Clip takes two scalars, and ignores one that is NaN.
Value WriteClip(const Site& call) {
  const auto is_plain = [&](size_t arg) {
    return call.rank(arg) == 0 &&
           AllKnown(call[arg], [](double bound) { return !std::isnan(bound); });
  };
  if (IsFloat(call.dtype(0)) && is_plain(1) && is_plain(2))
    return EmitOnNumbers("Clip", {call[0], call[1], call[2]});
  return Apply(BinaryOp::kMin, Apply(BinaryOp::kMax, call[0], call[1]),
               call[2]);
}

Value WriteRelu(const Site& call) {
  const Value x = call[0];
  return IsFloat(x.dtype) ? EmitOnNumbers("Relu", {x})
                          : Apply(BinaryOp::kMax, x, x.Like(0));
}

Value WritePow(const Site& call) {
  return IsFloat(call.dtype(0)) ? Apply(BinaryOp::kPow, call[0], call[1])
                                : Value();
}

// Making a list into a column, as for a bias, is written so that the rule for
// `add` can find the list again.
Value WriteReshape(const Site& call) {
  const List<Expr> dims = call.dims(1);
  Ints added;
  for (int64_t d = 1; d < std::ssize(dims) && AsInt(dims[d]) == 1; ++d)
    added.push_back(d);
  return call.rank(0) == 1 && added.size() + 1 == dims.size()
             ? Unsqueeze(call[0], added)
             : Reshape(call[0], call.ListOf(dims));
}

Value WriteConcat(const Site& call) {
  Values parts;
  for (size_t arg = 0; arg < call.args().size(); ++arg)
    parts.push_back(call[arg]);
  return Emit("Concat", parts, {{"axis", call.AxisOf("axis")}});
}

Value WriteSlice(const Site& call) {
  if (call.Ints("axes").empty()) return call[0];
  const Ints steps = call.Ints("steps");
  const Ints ends = call.Ints("ends");
  // ONNX Runtime takes the greatest `i32` or `i64` as "to the end" even when it
  // goes backwards.
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i] < 0 && ends[i] >= INT32_MAX) return {};
  }
  Builder& builder = call.builder;
  return Emit("Slice",
              {call[0], builder.Integers(call.Ints("starts")),
               builder.Integers(ends), builder.Integers(call.Ints("axes")),
               steps.empty() ? Value() : builder.Integers(steps)});
}

// ONNX's Slice cuts a range to fit, where Weft's `crop` fails.
Value WriteCrop(const Site& call) {
  Value x = call[0];
  for (int64_t d = 0; d < call.rank(0); ++d) {
    const Expr& extent = call.dims(0)[d];
    const Expr& start = call.dims(1)[d];
    const Expr& count = call.dims(3)[d];
    if (AsInt(call.dims(2)[d]) != 1) return {};
    if (AsInt(start) == 0 && SameDimension(count, extent)) continue;
    const Expr end = CanonicalDimension(start + count);
    const Expr spare = CanonicalDimension(extent - end);
    call.builder.Require(call.value_of(Or(Eq(Product(call.dims(3)), 0),
                                          And(Ge(start, 0), Ge(spare, 0)))),
                         "a crop is out of range");
    x = Slice(x, d, call.value_of(start), call.value_of(end));
  }
  return x;
}

Value WritePad(const Site& call) {
  const Ints pads = call.Ints("pads");
  const std::string mode = call.Text("mode");
  if (pads.empty()) return call[0];
  for (size_t i = 0; i < pads.size(); ++i) {
    // ONNX Runtime goes over the input only once, and crops in its own way.
    const bool fits = mode == "constant" || mode == "edge" || pads[i] == 0 ||
                      AsInt(call.dims(0)[i % call.rank(0)]) > pads[i];
    if (!fits || pads[i] < 0) return {};
  }
  return Convert(Emit("Pad",
                      {Carried(call[0]), call.builder.Integers(pads),
                       call[1] ? Carried(call[1]) : Value()},
                      {{"mode", mode}}),
                 call.dtype(0));
}

Value WriteUpsample(const Site& call) {
  if (call.dtype(0) != DType::kF32 || call.rank(0) == 0) return {};
  const Ints counts = call.Ints("counts");
  return Emit(
      "Resize",
      {call[0], {}, call.builder.Floats({counts.begin(), counts.end()})},
      {{"mode", "nearest"},
       {"coordinate_transformation_mode", "asymmetric"},
       {"nearest_mode", "floor"}});
}

Value WriteTensorOf(const Site& call) {
  const Value list = Convert(call.ListOf(call.dims(0)), call.result.dtype());
  return call.result.rank() == 1
             ? list
             : Reshape(list, call.ListOf(call.result.dims()));
}

Value WriteWrapIndex(const Site& call) {
  const Value given = Convert(call[1], DType::kI64);
  const Value extent = call.value_of(call.dims(0)[0]);
  const Value wrapped = Where(given < 0, given + extent, given);
  return wrapped + call.builder.ZeroOrFail((wrapped >= 0) & (wrapped < extent),
                                           "a subscript is out of range");
}

Value WriteLookUp(const Site& call) {
  return Gather(call[1],
                Apply(BinaryOp::kFloorMod, Convert(call[0], DType::kI64),
                      call.value_of(call.dims(1)[0])));
}

Ints ReducedAxes(const Site& call) {
  Ints axes(call.rank(0));
  std::iota(axes.begin(), axes.end(), 0);
  if (call.Find("axes")) axes = call.Ints("axes");
  for (int64_t& axis : axes) axis += axis < 0 ? call.rank(0) : 0;
  return axes;
}

Value Squeezed(const Site& call, const Value& folded) {
  const Ints axes = ReducedAxes(call);
  return call.Flag("keep_dims") || axes.empty()
             ? folded
             : Emit("Squeeze", {folded, call.builder.Integers(axes)});
}

Rule Reduction(BinaryOp op) {
  return [op](const Site& call) {
    return Squeezed(call, FoldAxes(op, call[0], ReducedAxes(call)));
  };
}

// ONNX leaves the mean of nothing undefined.
Value WriteMean(const Site& call) {
  const Ints axes = ReducedAxes(call);
  const DType dtype = call.dtype(0);
  if (axes.empty()) return call[0];
  Expr count = Index(1);
  for (const int64_t axis : axes) count = count * call.dims(0)[axis];
  if (IsFloat(dtype) && AsInt(count) > 0)
    return EmitOnNumbers("ReduceMean", {call[0], call.builder.Integers(axes)},
                         {{"keepdims", call.Int("keep_dims")}});
  DType wide = IsSigned(dtype) ? DType::kI64 : DType::kU64;
  if (IsFloat(dtype)) wide = dtype == DType::kF64 ? dtype : DType::kF32;
  if (call.Flag("zero_if_empty")) count = Max(count, 1);
  const Value sum = FoldAxes(BinaryOp::kAdd, Convert(call[0], wide), axes);
  return Squeezed(call,
                  Convert(sum / Convert(call.value_of(count), wide), dtype));
}

void AddOperators(Rules& rules) {
  for (size_t i = 0; i < kUnaryOpNames.size(); ++i) {
    rules[kUnaryOpNames[i]] = [i](const Site& call) {
      return Apply(static_cast<UnaryOp>(i), call[0]);
    };
  }
  for (size_t i = 0; i < kBinaryOpNames.size(); ++i) {
    if (FindOp(kBinaryOpNames[i]) == nullptr) continue;
    rules.try_emplace(kBinaryOpNames[i], [i](const Site& call) {
      return Apply(static_cast<BinaryOp>(i), call[0], call[1]);
    });
  }
  using enum CompareOp;
  for (const auto& [name, op] : {std::pair{"equal", kEq},
                                 {"not_equal", kNe},
                                 {"less", kLt},
                                 {"less_equal", kLe},
                                 {"greater", kGt},
                                 {"greater_equal", kGe}}) {
    rules[name] = [op](const Site& call) {
      return Apply(op, call[0], call[1]);
    };
  }
}

}  // namespace

Rules PrimitiveRules() {
  Rules rules = {
      {"broadcast_to",
       [](const Site& call) {
         return Expand(call[0], call.ListOf(call.dims(1)));
       }},
      {"cast",
       [](const Site& call) { return CastTo(call.result.dtype(), call[0]); }},
      {"clip", WriteClip},
      {"concat", WriteConcat},
      {"crop", WriteCrop},
      {"full",
       [](const Site& call) {
         return Expand(call[1], call.ListOf(call.dims(0)));
       }},
      {"gather",
       [](const Site& call) {
         return Gather(call[0], FromStart(call[1]), call.AxisOf("axis"));
       }},
      {"iota",
       [](const Site& call) { return Iota(call.value_of(call.dims(0)[0])); }},
      {"look_up", WriteLookUp},
      {"pad", WritePad},
      {"pow", WritePow},
      {"reciprocal",
       [](const Site& call) { return EmitOnNumbers("Reciprocal", {call[0]}); }},
      {"reduce_max", Reduction(BinaryOp::kMax)},
      {"reduce_mean", WriteMean},
      {"reduce_min", Reduction(BinaryOp::kMin)},
      {"reduce_prod", Reduction(BinaryOp::kMul)},
      {"reduce_sum", Reduction(BinaryOp::kAdd)},
      {"relu", WriteRelu},
      {"reshape", WriteReshape},
      {"slice", WriteSlice},
      {"tensor_of", WriteTensorOf},
      {"transpose",
       [](const Site& call) {
         return call.rank(0) == 0 ? call[0]
                                  : Emit("Transpose", {call[0]},
                                         {{"perm", call.Ints("order")}});
       }},
      {"upsample", WriteUpsample},
      {"where",
       [](const Site& call) { return Where(call[0], call[1], call[2]); }},
      {"wrap_index", WriteWrapIndex},
  };
  AddOperators(rules);
  return rules;
}

}  // namespace weft::onnx_export
