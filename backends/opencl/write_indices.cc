// Arithmetic on `index`. It has 64 bits, which a GPU adds slowly and divides in
// software, so as much as can be is computed as an `int`.
//
// An operation on two `int`s is one too if its range is proved to fit, or if
// the host can check that before the launch. For that each `int` has a term:
// the same operation on the ranges of its operands. What comes from data has
// none.

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/opencl/function_writer.h"
#include "backends/opencl/operators.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"

namespace weft::opencl {
namespace {

// A proved range up to this size is kept in place of a term, which spares the
// host work. A larger one may be far too wide for the products that use it.
constexpr int64_t kSmallRange = 256;

// These divide by a positive number, with its `Reciprocal`.
constexpr std::string_view kQuotient =
    "int $F(int x, uint2 by) { return mul_hi((uint)x << 1, by.x) >> by.y; }";
// The floor of a negative quotient is the complement of that of the complement.
constexpr std::string_view kFloorQuotient = R"(int $F(int x, uint2 by) {
  const int sign = x >> 31;
  return (int)(mul_hi((uint)(x ^ sign) << 1, by.x) >> by.y) ^ sign;
})";

Text Negated(const Text& x) { return {"-" + x.In(Text::kCall), Text::kPrefix}; }

}  // namespace

bool FunctionWriter::FitsInt(const Expr& index) const {
  const Interval range = facts_.Bounds(index);
  return Holds(Term::Assumption::kFitsInt, {range.min, range.max});
}

bool FunctionWriter::AssumeFits(TermId term) {
  if (const std::optional<TermRange> range = terms_.AsConstant(term))
    return Holds(Term::Assumption::kFitsInt, *range);
  if (may_assume_) terms_.Assume(term, Term::Assumption::kFitsInt);
  return may_assume_;
}

TermId FunctionWriter::Simplest(const Expr& index, std::optional<TermId> term) {
  const Interval range = facts_.Bounds(index);
  if (term && terms_.IsExact(*term)) return *term;
  if (term) {
    if (const std::optional<TermRange> known = terms_.AsConstant(*term)) {
      const Interval both = range.Intersection({known->least, known->greatest});
      return terms_.Constant({both.min, both.max});
    }
    if (range.min < -kSmallRange || range.max > kSmallRange) return *term;
  }
  return terms_.Constant({range.min, range.max});
}

std::optional<TermId> FunctionWriter::ExactTerm(const Expr& index) {
  int budget = kMaxHostNodes;
  if (!index.type().IsScalar(DType::kIndex)) return std::nullopt;
  return ExactTerm(index, budget);
}

std::optional<TermId> FunctionWriter::ExactTerm(const Expr& index,
                                                int& budget) {
  if (--budget < 0) return std::nullopt;
  if (const std::optional<int64_t> number = AsInt(index))
    return terms_.Constant({*number, *number});
  if (const auto* binary = index.TryAs<Binary>()) {
    const auto of = [&](const Expr& operand) {
      return WithStack([&] { return ExactTerm(operand, budget); });
    };
    const std::optional<TermId> a = of(binary->lhs());
    const std::optional<TermId> b = a ? of(binary->rhs()) : std::nullopt;
    if (!b) return std::nullopt;
    return terms_.Apply(binary->op(), *a, *b);
  }
  if (const auto slot = slots_.find(index); slot != slots_.end())
    return terms_.OfSlot(slot->second);
  const auto value = values_.find(index);
  if (value == values_.end()) return std::nullopt;
  const TermId term = value->second[0].term;
  return term >= 0 && terms_.IsExact(term) ? std::optional(term) : std::nullopt;
}

Text FunctionWriter::FromHost(Argument::Form form, TermId term,
                              std::string_view like) {
  const bool is_int = form == Argument::Form::kInt;
  std::string& name = from_host_[{form, term}];
  if (name.empty()) {
    name = NewName(like);
    terms_.Assume(term, Term::Assumption::kFitsInt);
    parameters_.AddScalar({form, terms_.Export(term)}, is_int ? "int" : "uint2",
                          name);
  }
  return is_int ? Text{name, Text::kAtom, true, term} : Text{name};
}

Text FunctionWriter::IndexLiteral(int64_t value) {
  Text text = Literal(source_, DType::kIndex, {.i = value});
  text.term = terms_.Constant({value, value});
  return text;
}

Text FunctionWriter::Chosen(const Text& condition, const Text& if_true,
                            const Text& if_false) {
  Text text = Ternary(condition, if_true, if_false);
  if (HasNarrowTerm(if_true) && HasNarrowTerm(if_false))
    text.term = terms_.Either(if_true.term, if_false.term);
  return text;
}

// As scalars, the lanes have the facts that vectors lack.
Parts FunctionWriter::ComputeIndices(const Binary& binary) {
  if (binary.lanes() == 1) return {ComputeIndex(binary)};
  Parts lanes;
  for (const Expr& lane : ScalarsOf(binary)) lanes.push_back(Scalar(lane));
  return lanes;
}

std::vector<Expr> FunctionWriter::ScalarsOf(const Expr& vector) {
  const auto once = [&](const Expr& scalar) -> Expr {
    if (scalar.children().empty()) return scalar;
    const Var var = IndexVar("t");
    WriteStmt(Let(var, scalar));
    return var;
  };
  std::vector<Expr> lanes;
  if (const auto* broadcast = vector.TryAs<Broadcast>()) {
    lanes.assign(vector.lanes(), once(broadcast->value()));
  } else if (const auto* ramp = vector.TryAs<Ramp>()) {
    const Expr base = once(ramp->base());
    const Expr stride = once(ramp->stride());
    for (int lane = 0; lane < vector.lanes(); ++lane)
      lanes.push_back(base + (stride * lane));
  } else if (const auto* binary = vector.TryAs<Binary>()) {
    lanes = WithStack([&] { return ScalarsOf(binary->lhs()); });
    const std::vector<Expr> others =
        WithStack([&] { return ScalarsOf(binary->rhs()); });
    for (size_t i = 0; i < lanes.size(); ++i)
      lanes[i] = Binary(binary->op(), lanes[i], others[i]);
  } else {
    for (const Text& lane : Named(vector.type(), Value(vector)))
      values_[lanes.emplace_back(IndexVar("lane"))] = {lane};
  }
  return lanes;
}

Text FunctionWriter::ComputeIndex(const Binary& binary) {
  const BinaryOp op = binary.op();
  // The host divides what is the same for the whole launch. It also clamps, as
  // the end of a slice may be far outside 32 bits until then.
  if (may_assume_ && op > BinaryOp::kMul) {
    const std::optional<TermId> exact = ExactTerm(binary);
    if (exact && !terms_.AsConstant(*exact) && !facts_.IsData(binary))
      return FromHost(Argument::Form::kInt, *exact, "size");
  }
  const Text x = Scalar(binary.lhs());
  const Text y = Scalar(binary.rhs());
  std::optional<TermId> term;
  if (HasNarrowTerm(x) && HasNarrowTerm(y))
    term = terms_.Apply(op, x.term, y.term);
  const bool is_narrow = x.is_narrow && y.is_narrow &&
                         (FitsInt(binary) || (term && AssumeFits(*term)));

  std::optional<Text> result =
      IsDivision(op) ? Divide(binary, x, y, is_narrow) : std::nullopt;
  if (!result) {
    result = BinaryText(
        source_, op, DType::kIndex, x, y, 1,
        {.never_wraps = is_narrow || !facts_.Summarize(binary).may_wrap,
         .fits_int = is_narrow});
  }
  result->is_narrow = is_narrow;
  result->term = is_narrow ? Simplest(binary, term) : -1;
  return *result;
}

std::optional<Text> FunctionWriter::Divide(const Binary& division,
                                           const Text& x, const Text& y,
                                           bool is_narrow) {
  const BinaryOp op = division.op();
  const bool is_remainder = op == BinaryOp::kMod || op == BinaryOp::kFloorMod;
  const bool is_natural = op != BinaryOp::kCeilDiv &&
                          facts_.ProveLessOrEqual(Index(0), division.lhs());
  const bool is_floor =
      is_natural || op == BinaryOp::kFloorDiv || op == BinaryOp::kFloorMod;
  const bool is_positive = facts_.ProveLess(Index(0), division.rhs());
  const Text wide = x.is_narrow && !is_narrow ? Converted("long", x) : x;

  const int64_t number = AsInt(division.rhs()).value_or(0);
  if (is_floor && number > 0 && std::has_single_bit<uint64_t>(number)) {
    const Text operand =
        is_remainder ? Literal(source_, DType::kIndex, {.i = number - 1})
                     : Text{absl::StrCat(std::countr_zero<uint64_t>(number))};
    return Infix({wide.In(Text::kPrefix)}, is_remainder ? "&" : ">>", operand,
                 Text::kLoosest);
  }
  if (is_narrow && may_assume_ && (is_floor || op == BinaryOp::kCeilDiv) &&
      y.term >= 0 && terms_.IsExact(y.term) && !terms_.AsConstant(y.term)) {
    if (!is_positive) terms_.Assume(y.term, Term::Assumption::kIsPositiveInt);
    const Text by = FromHost(Argument::Form::kReciprocal, y.term, "by");
    const std::string divide =
        is_natural
            ? source_.Helper("quotient", DType::kI32, kQuotient)
            : source_.Helper("floor_quotient", DType::kI32, kFloorQuotient);
    if (op == BinaryOp::kCeilDiv)
      return Negated(Applied(divide, {Negated(x), by}));
    if (!is_remainder) return Applied(divide, {x, by});
    return Applied(
        source_.Helper(
            is_natural ? "remainder" : "floor_remainder", DType::kI32,
            absl::StrCat(
                "int $F(int x, int y, uint2 by) { return x - (uint)y * ",
                divide, "(x, by); }")),
        {x, y, by});
  }
  if (!is_natural || !is_positive) return std::nullopt;
  // Unsigned numbers spare the compiler a correction for the sign.
  const char* const type = is_narrow ? "int" : "long";
  return Converted(type, Infix(Converted(absl::StrCat("u", type), x),
                               is_remainder ? "%" : "/", y, Text::kProduct));
}

}  // namespace weft::opencl
