// The ops that are defined by a kernel, and so have no element to fall back on.

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frontends/onnx/export/operators.h"
#include "frontends/onnx/export/rules.h"
#include "ir/arithmetic.h"

namespace weft::onnx_export {
namespace {

using enum DType;

// Empty for "new", which keeps the later of two values.
std::optional<BinaryOp> CombinerOf(const Site& call) {
  using enum BinaryOp;
  for (const BinaryOp op : {kAdd, kMul, kMin, kMax}) {
    if (call.Text("with") == OperatorName(op)) return op;
  }
  return std::nullopt;
}

Value WriteAccumulate(const Site& call) {
  const std::optional<BinaryOp> op = CombinerOf(call);
  if (!op) return call[0];
  // Weft compensates a running sum of floats, for which `f64` stands in.
  const bool is_compensated = op == BinaryOp::kAdd && IsFloat(call.dtype(0));
  const Value x = is_compensated ? Convert(call[0], kF64) : call[0];
  return Convert(Slice(FoldPrefixes(*op, x, 1), 1, call.builder.Integer(1),
                       call.builder.Integer(INT64_MAX)),
                 call.dtype(0));
}

Value WriteScatter(const Site& call) {
  const Value rows = FromStart(call[2]);
  const std::optional<BinaryOp> op = CombinerOf(call);
  if (!op) {
    // ONNX leaves open which of two updates of a row wins. So each one is
    // replaced by the last for its row.
    const Value last =
        Emit("ScatterElements",
             {Expand(rows.Like(0), call.ListOf({call.dims(0)[0]})), rows,
              Iota(call.value_of(call.dims(2)[0]))},
             {{"reduction", "max"}});
    return Emit("ScatterND", {call[0], Unsqueeze(rows, {1}),
                              Gather(call[1], Gather(last, rows))});
  }
  const Value places = Expand(Unsqueeze(rows, {1}), call.ListOf(call.dims(1)));
  const auto scatter = [&](const Value& x, const Value& updates,
                           BinaryOp with) {
    return Emit("ScatterElements", {x, places, updates},
                {{"reduction", std::string(OperatorName(with))}});
  };
  const DType dtype = call.dtype(0);
  DType wide = dtype == kBool ? kU8 : dtype;
  if (IsFloat(dtype) && dtype != kF64)
    wide = op == BinaryOp::kAdd ? kF64 : kF32;
  const Value y = Convert(
      scatter(Convert(call[0], wide), Convert(call[1], wide), *op), dtype);
  if (!IsFloat(dtype) || op == BinaryOp::kAdd || op == BinaryOp::kMul) return y;
  const Value any_nan = scatter(Convert(IsNan(call[0]), kU8),
                                Convert(IsNan(call[1]), kU8), BinaryOp::kMax);
  return Where(Convert(any_nan, kBool), y.Like(NAN), y);
}

// Sorts each list stably by one key after another, the least significant first.
class Order {
 public:
  explicit Order(const Site& call)
      : count_(call.ListOf({call.dims(0)[1]})),
        descends_(call.Flag("descending")) {}

  // TopK gives NaN no place, so that becomes a key of its own.
  void SortBy(const Value& keys) {
    if (!IsFloat(keys.dtype)) return SortByNumbers(Ordered(keys));
    const Value is_nan = IsNan(keys);
    SortByNumbers(Ordered(Where(is_nan, keys.Like(0), keys)));
    SortByNumbers(Ordered(is_nan));
  }

  const Value& positions() const { return positions_; }

 private:
  void SortByNumbers(const Value& keys) {
    const auto pick = [](const Value& from, const Value& at) {
      return Emit("GatherElements", {from, at}, {{"axis", 1}});
    };
    const Value moves =
        keys.builder->Emit({keys.dtype, kI64}, "TopK",
                           {positions_ ? pick(keys, positions_) : keys, count_},
                           {{"axis", 1}, {"largest", descends_ ? 1 : 0}})[1];
    positions_ = positions_ ? pick(positions_, moves) : moves;
  }

  Value count_;
  bool descends_;
  Value positions_;
};

Value WriteSortOrder(const Site& call) {
  constexpr int64_t kMostWords = 1024;
  const int64_t words = AsInt(call.dims(0)[2]).value_or(0);
  if (words == 0 || words > kMostWords)
    CannotExport("a `sort_order` whose keys are not from 1 to ", kMostWords,
                 " words long");
  Order order(call);
  for (int64_t word = words; word-- > 0;)
    order.SortBy(Gather(call[0], call.builder.Integer(word), 2));
  return order.positions();
}

// The last axis of `positions`, cut to that of the result, or filled with -1.
Value FittedToResult(const Site& call, const Value& positions) {
  const Value none =
      Expand(positions.Like(-1), call.ListOf(call.result.dims()));
  return Slice(Emit("Concat", {positions, none}, {{"axis", -1}}), -1,
               positions.Like(0), call.value_of(call.result.dims().back()));
}

Value WriteTopOrder(const Site& call) {
  Order order(call);
  order.SortBy(call[0]);
  return FittedToResult(call, order.positions());
}

Value WritePositionsWhere(const Site& call) {
  return FittedToResult(call, Flatten(EmitAs(kI64, "NonZero", {call[0]})));
}

Value WriteWriteRows(const Site& call) {
  const List<Expr> args = call.args();
  const auto element = [&](List<Expr> at) -> Expr {
    const Expr start = Cast(kIndex, Load(args[2], {at[0]}));
    const Expr& row = at[1];
    return Conditional(
        And(Ge(row, start), Lt(row, Cast(kIndex, Load(args[3], {})))),
        Conditional(Lt(row - start, call.dims(1)[1]),
                    Load(args[1], {at[0], row - start, at[2]}),
                    Number(ScalarType(call.dtype(0)), 0)),
        Load(args[0], at));
  };
  const Value starts = call[2];
  const Value end = call[3];
  const Value fits = (end <= starts) |
                     ((starts >= 0) & (end <= call.value_of(call.dims(0)[1])));
  call.builder.Require(
      Reshape(FoldAxes(BinaryOp::kMin, fits, {0}), call.builder.Integers({})) |
          call.value_of(Eq(call.dims(0)[2], 0)),
      "the rows are written out of range");
  return WriteElements(call.builder, call.dims(0), element, call.value_of);
}

// In `f32`, ONNX Runtime loses digits where the length is no power of two.
Value WriteFourier(const Site& call) {
  return Convert(
      Emit("DFT", {Convert(call[0], kF64), {}, call.builder.Integer(1)}),
      call.dtype(0));
}

}  // namespace

Rules SequentialRules() {
  return {
      {"accumulate", WriteAccumulate},
      {"determinant",
       [](const Site& call) { return EmitOnNumbers("Det", {call[0]}); }},
      {"fourier", WriteFourier},
      {"positions_where", WritePositionsWhere},
      {"scatter", WriteScatter},
      {"sort_order", WriteSortOrder},
      {"top_order", WriteTopOrder},
      {"write_rows", WriteWriteRows},
  };
}

}  // namespace weft::onnx_export
