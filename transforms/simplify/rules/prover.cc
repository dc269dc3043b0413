#include "transforms/simplify/rules/prover.h"

#include <z3++.h>

#include <cmath>

#include "ir/walk.h"
#include "transforms/simplify/rules/rule.h"

namespace weft {
namespace {

// The steps that a proof takes vary from run to run. Rules that count as proved
// need about a tenth of this at most.
constexpr unsigned kStepLimit = 40'000'000;

struct Encoded {
  z3::expr value;
  z3::expr fails;
};

class Encoder {
 public:
  explicit Encoder(z3::solver& solver) : solver_(solver), z3_(solver.ctx()) {}

  Encoded Encode(const Expr& expr) {
    if (const auto* var = expr.TryAs<Var>()) return Variable(*var);
    if (expr.children().empty()) return {Literal(expr), z3_.bool_val(false)};
    std::vector<Encoded> operands;
    z3::expr fails = z3_.bool_val(false);
    for (const Node& child : expr.children()) {
      operands.push_back(Encode(child.As<Expr>()));
      fails = fails || operands.back().fails;
    }
    const z3::expr& a = operands.front().value;
    const z3::expr& b = operands.back().value;
    if (const auto* logical = expr.TryAs<Logical>()) {
      const bool is_and = logical->op() == LogicalOp::kAnd;
      return {is_and ? a && b : a || b,
              operands[0].fails || ((is_and ? a : !a) && operands[1].fails)};
    }
    if (expr.Is<Select>()) return {z3::ite(a, operands[1].value, b), fails};
    const DType dtype = expr.children()[0].As<Expr>().dtype();
    if (expr.Is<Compare>()) {
      return {Holds(expr.As<Compare>().op(), dtype, a, b), fails};
    }
    const z3::expr value = expr.Is<Unary>()
                               ? Apply(expr.As<Unary>().op(), dtype, a)
                               : Apply(expr.As<Binary>().op(), dtype, a, b);
    if (dtype != DType::kIndex) return {value, fails};
    if (!HasWildcard(expr) || !FoldsToConstant(expr)) {
      return {value, fails || !FitsIndex(value)};
    }
    solver_.add(FitsIndex(value));
    return {value, fails};
  }

 private:
  static bool HasWildcard(const Expr& expr) { return Contains<Var>(expr); }

  z3::sort SortOf(DType dtype) {
    switch (dtype) {
      case DType::kBool:
        return z3_.bool_sort();
      case DType::kIndex:
        return z3_.int_sort();
      case DType::kF16:
        return z3_.fpa_sort(5, 11);
      case DType::kBF16:
        return z3_.fpa_sort(8, 8);
      case DType::kF32:
        return z3_.fpa_sort(8, 24);
      case DType::kF64:
        return z3_.fpa_sort(11, 53);
      default:
        return z3_.bv_sort(BitWidth(dtype));
    }
  }

  z3::expr FitsIndex(const z3::expr& value) {
    return value >= z3_.int_val(INT64_MIN) && value <= z3_.int_val(INT64_MAX);
  }

  Encoded Variable(const Var& var) {
    const z3::expr value =
        z3_.constant(var.name().c_str(), SortOf(var.dtype()));
    if (var.dtype() == DType::kIndex) solver_.add(FitsIndex(value));
    return {value, IsConstantWildcard(var)
                       ? z3_.bool_val(false)
                       : z3_.bool_const((var.name() + "_fails").c_str())};
  }

  z3::expr Literal(const Expr& constant) {
    const DType dtype = constant.dtype();
    if (IsFloat(dtype)) {
      return {z3_, Z3_mk_fpa_to_fp_float(
                       z3_, NearestEven(),
                       z3_.fpa_val(constant.As<FloatConst>().value()),
                       SortOf(dtype))};
    }
    const int64_t value = *AsInt(constant);
    if (dtype == DType::kBool) return z3_.bool_val(value != 0);
    return dtype == DType::kIndex ? z3_.int_val(value)
                                  : z3_.bv_val(value, BitWidth(dtype));
  }

  z3::expr NearestEven() { return {z3_, Z3_mk_fpa_rne(z3_)}; }

  z3::expr Less(DType dtype, const z3::expr& a, const z3::expr& b) {
    if (dtype == DType::kBool) return !a && b;
    return IsUnsigned(dtype) ? z3::ult(a, b) : a < b;
  }

  z3::expr Holds(CompareOp op, DType dtype, const z3::expr& a,
                 const z3::expr& b) {
    const z3::expr equal = IsFloat(dtype) ? z3::fp_eq(a, b) : a == b;
    switch (op) {
      case CompareOp::kEq:
        return equal;
      case CompareOp::kNe:
        return !equal;
      case CompareOp::kLt:
        return Less(dtype, a, b);
      case CompareOp::kLe:
        return Less(dtype, a, b) || equal;
      case CompareOp::kGt:
        return Less(dtype, b, a);
      case CompareOp::kGe:
        return Less(dtype, b, a) || equal;
    }
    WEFT_UNREACHABLE();
  }

  z3::expr Apply(UnaryOp op, DType dtype, const z3::expr& a) {
    const auto rounded = [&](auto make_mode) {
      const z3::expr mode(z3_, make_mode(z3_));
      return z3::expr(z3_, Z3_mk_fpa_round_to_integral(z3_, mode, a));
    };
    switch (op) {
      case UnaryOp::kNot:
        return !a;
      case UnaryOp::kNeg:
        return -a;
      case UnaryOp::kAbs:
        if (IsFloat(dtype)) return {z3_, Z3_mk_fpa_abs(z3_, a)};
        return IsUnsigned(dtype) ? a : z3::ite(a < 0, -a, a);
      case UnaryOp::kFloor:
        return rounded(Z3_mk_fpa_rtn);
      case UnaryOp::kCeil:
        return rounded(Z3_mk_fpa_rtp);
      case UnaryOp::kRound:
        return rounded(Z3_mk_fpa_rne);
      default:
        WEFT_UNREACHABLE();
    }
  }

  z3::expr Apply(BinaryOp op, DType dtype, const z3::expr& a,
                 const z3::expr& b) {
    const z3::expr is_nan =
        IsFloat(dtype) ? a.mk_is_nan() : z3_.bool_val(false);
    switch (op) {
      case BinaryOp::kAdd:
        return a + b;
      case BinaryOp::kSub:
        return a - b;
      case BinaryOp::kMul:
        return a * b;
      case BinaryOp::kMin:
        return z3::ite(is_nan || Less(dtype, a, b), a, b);
      case BinaryOp::kMax:
        return z3::ite(is_nan || Less(dtype, b, a), a, b);
      default:
        break;
    }
    if (IsFloat(dtype)) {
      WEFT_CHECK(op == BinaryOp::kDiv);
      return a / b;
    }
    const z3::expr zero = z3_.num_val(0, a.get_sort());
    return z3::ite(b == zero, zero,
                   dtype == DType::kIndex ? DivideIntegers(op, a, b)
                                          : DivideBits(op, dtype, a, b));
  }

  // Z3's own division leaves a remainder that is never negative.
  z3::expr DivideIntegers(BinaryOp op, const z3::expr& a, const z3::expr& b) {
    const z3::expr remainder = z3::mod(a, b);
    const z3::expr quotient = a / b;
    // By itself, Z3 knows this only of a divisor that is a number.
    solver_.add(b == 0 || (a == (b * quotient) + remainder && remainder >= 0 &&
                           remainder < z3::ite(b > 0, b, -b)));
    const z3::expr wants_negative = op == BinaryOp::kDiv || op == BinaryOp::kMod
                                        ? a < 0
                                    : op == BinaryOp::kCeilDiv ? b > 0
                                                               : b < 0;
    const z3::expr adjusts = remainder != 0 && wants_negative;
    if (op == BinaryOp::kMod || op == BinaryOp::kFloorMod) {
      return z3::ite(adjusts, z3::ite(b > 0, remainder - b, remainder + b),
                     remainder);
    }
    return z3::ite(adjusts, z3::ite(b > 0, quotient + 1, quotient - 1),
                   quotient);
  }

  z3::expr DivideBits(BinaryOp op, DType dtype, const z3::expr& a,
                      const z3::expr& b) {
    const bool is_signed = IsSigned(dtype);
    const z3::expr quotient = is_signed ? a / b : z3::udiv(a, b);
    const z3::expr remainder = is_signed ? z3::srem(a, b) : z3::urem(a, b);
    const z3::expr is_negative =
        is_signed ? (a < 0) != (b < 0) : z3_.bool_val(false);
    switch (op) {
      case BinaryOp::kDiv:
        return quotient;
      case BinaryOp::kMod:
        return remainder;
      case BinaryOp::kFloorDiv:
        return z3::ite(remainder != 0 && is_negative, quotient - 1, quotient);
      case BinaryOp::kFloorMod:
        return z3::ite(remainder != 0 && is_negative, remainder + b, remainder);
      default:
        return z3::ite(remainder != 0 && !is_negative, quotient + 1, quotient);
    }
  }

  z3::solver& solver_;
  z3::context& z3_;
};

}  // namespace

Verdict ProveReplacement(const Expr& when, const Expr& from, const Expr& to) {
  // Making a context takes longer than most proofs.
  static auto* const context = new z3::context;
  const auto step = [](const char* name) { return z3::tactic(*context, name); };
  z3::params as_sums(*context);
  as_sums.set("som", true);
  const bool has_index =
      Any(from, [](const Expr& part) { return part.dtype() == DType::kIndex; });
  z3::solver solver = (z3::with(step("simplify"), as_sums) &
                       (has_index ? step("smt")
                                  : step("fpa2bv") & step("simplify") &
                                        step("bit-blast") & step("sat")))
                          .mk_solver();
  solver.set("rlimit", kStepLimit);
  Encoder encoder(solver);
  const Encoded before = encoder.Encode(from);
  const Encoded after = encoder.Encode(to);
  solver.add(encoder.Encode(when).value && !before.fails &&
             (after.fails || before.value != after.value));
  const z3::check_result result = solver.check();
  if (result == z3::unknown) return Verdict::kUndecided;
  return result == z3::unsat ? Verdict::kProved : Verdict::kRefuted;
}

}  // namespace weft
