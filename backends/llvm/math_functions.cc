#include "backends/llvm/math_functions.h"

#include <bit>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <optional>
#include <ranges>
#include <utility>

namespace weft::llvm_backend {
namespace {

using llvm::Value;

constexpr int kFractionBits = 23;
constexpr int kExponentBias = 127;
// A sum with this is rounded to a whole number, which its low bits then hold.
constexpr double kRounder = 0x1.8p23;
constexpr double kLargestAngle = 0x1p17;

// A polynomial in decimals is the minimax fit for its function's relative
// error. NaN passes through all the arithmetic, and no comparison replaces it.
class Functions {
 public:
  Functions(llvm::IRBuilderBase& b, llvm::Type* floats)
      : b_(b),
        floats_(floats),
        integers_(floats->getWithNewType(b.getInt32Ty())) {}

  // 2^n * exp(r), where r is at most ln(2) / 2. At the lower limits, the power
  // is zero. So masked scores, which are common, meet no slow underflow.
  Value* Exp(Value* x) {
    // A clamp on one side leaves so few n that a shifted 2^n is always normal:
    // from -191 to 62 in the first case, and from -115 to 128 in the second.
    // Softmax and sigmoid clamp for this reason.
    if (ClampOf(x, llvm::CmpInst::FCMP_OLT).value_or(INFINITY) <= 43)
      return ShiftedExp(AtLeast(x, -132.4), 64);
    if (ClampOf(x, llvm::CmpInst::FCMP_OGT).value_or(-INFINITY) >= -80)
      return ShiftedExp(AtMost(x, 89), -2);
    // Otherwise each half of it is.
    const auto [near, bits] =
        SplitExp(AtLeast(AtMost(x, 89), -176), 2 * kExponentBias, 1);
    Value* half = b_.CreateLShr(bits, 1);
    return b_.CreateFMul(b_.CreateFMul(near, WithExponent(half)),
                         WithExponent(b_.CreateSub(bits, half)));
  }

  // 2^n * (exp(r) - 1) + (2^n - 1), in halves since 2^128 is no float.
  Value* Expm1(Value* x) {
    const auto [r, bits] =
        ReduceByLn2(AtLeast(AtMost(x, 89), -20), kExponentBias - 1);
    Value* near = MulAdd(b_.CreateFMul(r, r),
                         Polynomial(r, {1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120,
                                        1.0 / 720, 1.0 / 5040}),
                         r);
    Value* half = WithExponent(bits);
    return b_.CreateCopySign(
        b_.CreateFMul(MulAdd(half, near, b_.CreateFSub(half, Real(0.5))),
                      Real(2)),
        x);
  }

  // The second term makes up for the rounding of 1 + x.
  Value* Log1p(Value* x) {
    Value* sum = b_.CreateFAdd(x, Real(1));
    Value* lost =
        b_.CreateFDiv(b_.CreateFSub(x, b_.CreateFSub(sum, Real(1))), sum);
    lost = b_.CreateSelect(b_.CreateFCmpORD(lost, lost), lost, Real(0));
    return b_.CreateCopySign(b_.CreateFAdd(Log(sum), lost), x);
  }

  // sin(x + quarters * pi / 2), for x up to kLargestAngle. The nearest zero is
  // subtracted in double precision.
  Value* Sine(Value* x, int quarters) {
    llvm::Type* doubles = floats_->getWithNewType(b_.getDoubleTy());
    const auto wide = [&](double value) {
      return llvm::ConstantFP::get(doubles, value);
    };
    Value* rounded = b_.CreateFAdd(
        MulAdd(x, Real(std::numbers::inv_pi), Real(quarters / 2.0)),
        Real(kRounder));
    Value* turns =
        b_.CreateFPExt(b_.CreateFSub(b_.CreateFSub(rounded, Real(kRounder)),
                                     Real(quarters / 2.0)),
                       doubles);
    // The first part is so short that its product is exact.
    Value* rest = b_.CreateFSub(b_.CreateFPExt(x, doubles),
                                b_.CreateFMul(turns, wide(0x1.921fb544p1)));
    Value* r = b_.CreateFPTrunc(
        b_.CreateFSub(rest, b_.CreateFMul(turns, wide(0x1.0b4611a626331p-33))),
        floats_);
    Value* square = b_.CreateFMul(r, r);
    Value* curve =
        Polynomial(square, {-1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880,
                            -1.0 / 39916800, 1.0 / 6227020800});
    // A peak is exact, since cos(0) is common.
    Value* is_peak = b_.CreateFCmpOLT(
        Magnitude(b_.CreateFSub(Magnitude(r), Real(std::numbers::pi / 2))),
        Real(0x1p-12));
    Value* y = MulAdd(b_.CreateFMul(r, square), curve, r);
    y = b_.CreateCopySign(
        b_.CreateSelect(is_peak, Real(1), AtMost(Magnitude(y), 1)), r);
    y = b_.CreateBitCast(b_.CreateXor(Bits(y), b_.CreateShl(Bits(rounded), 31)),
                         floats_);
    return quarters == 0 ? b_.CreateSelect(b_.CreateFCmpOEQ(x, Real(0)), x, y)
                         : y;
  }

  // The polynomial is -log2(erfc(a)) / a.
  Value* Erf(Value* x) {
    Value* a = AtMost(Magnitude(x), 4);
    Value* rate = Polynomial(
        a, {1.627907, 0.9184447, 0.14832157, -0.02785221, 0.00026511133,
            0.0018281669, -0.0005573536, 5.9753802e-05});
    return b_.CreateCopySign(Saturation(a, rate), x);
  }

  Value* Tanh(Value* x) {
    Value* m =
        Saturation(AtMost(Magnitude(x), 10), Real(2 * std::numbers::log2e));
    return b_.CreateCopySign(b_.CreateFDiv(m, b_.CreateFSub(Real(2), m)), x);
  }

  // n * ln(2) + log(1 + f), where f is at most a third.
  Value* Log(Value* x) {
    Value* is_subnormal = b_.CreateFCmpOLT(x, Real(0x1p-126));
    Value* bits =
        Bits(b_.CreateSelect(is_subnormal, b_.CreateFMul(x, Real(0x1p23)), x));
    Value* exponent = b_.CreateAShr(
        b_.CreateSub(bits, Integer(std::bit_cast<uint32_t>(2.0F / 3))),
        kFractionBits);
    Value* f = b_.CreateFSub(
        b_.CreateBitCast(
            b_.CreateSub(bits, b_.CreateShl(exponent, kFractionBits)), floats_),
        Real(1));
    Value* n = b_.CreateFSub(
        b_.CreateSIToFP(exponent, floats_),
        b_.CreateSelect(is_subnormal, Real(kFractionBits), Real(0)));
    Value* curve =
        Polynomial(f, {-0.49999937, 0.333332, -0.2500775, 0.20011073,
                       -0.1641703, 0.13997135, -0.15383598, 0.14020583});
    Value* y = MulAdd(n, Real(std::numbers::ln2),
                      MulAdd(b_.CreateFMul(f, f), curve, f));
    y = b_.CreateSelect(b_.CreateFCmpOEQ(x, Real(INFINITY)), x, y);
    y = b_.CreateSelect(b_.CreateFCmpOEQ(x, Real(0)), Real(-INFINITY), y);
    return b_.CreateSelect(b_.CreateFCmpULT(x, Real(0)), Real(NAN), y);
  }

  // Beyond 1, it is pi / 2 less the arctangent of the reciprocal.
  Value* Atan(Value* x) {
    Value* a = Magnitude(x);
    Value* is_steep = b_.CreateFCmpOGT(a, Real(1));
    Value* t = b_.CreateSelect(is_steep, b_.CreateFDiv(Real(1), a), a);
    Value* y =
        OddSeries(t, {-0.33333153, 0.19993773, -0.14211056, 0.10666004,
                      -0.075522125, 0.043211833, -0.01636791, 0.0029206877});
    return b_.CreateCopySign(
        b_.CreateSelect(is_steep, b_.CreateFSub(Real(std::numbers::pi / 2), y),
                        y),
        x);
  }

  Value* Asin(Value* x) {
    const auto [is_steep, y] = ReducedAsin(x);
    return b_.CreateCopySign(
        b_.CreateSelect(is_steep,
                        MulAdd(y, Real(-2), Real(std::numbers::pi / 2)), y),
        x);
  }

  Value* Acos(Value* x) {
    const auto [is_steep, y] = ReducedAsin(x);
    Value* signed_y = b_.CreateCopySign(y, x);
    Value* start = b_.CreateSelect(b_.CreateFCmpOLT(x, Real(0)),
                                   Real(std::numbers::pi), Real(0));
    return b_.CreateSelect(is_steep, MulAdd(signed_y, Real(2), start),
                           b_.CreateFSub(Real(std::numbers::pi / 2), signed_y));
  }

 private:
  // Whether |x| is over a half. If so, the arcsine of sqrt((1 - |x|) / 2), and
  // otherwise that of |x|.
  std::pair<Value*, Value*> ReducedAsin(Value* x) {
    Value* a = Magnitude(x);
    Value* is_steep = b_.CreateFCmpOGT(a, Real(0.5));
    Value* root = b_.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt,
                                          MulAdd(a, Real(-0.5), Real(0.5)));
    return {is_steep, OddSeries(b_.CreateSelect(is_steep, root, a),
                                {0.16666752, 0.074952975, 0.04547038,
                                 0.024179503, 0.04216633})};
  }

  // x, plus these multiples of x^3, x^5 and so on.
  Value* OddSeries(Value* x, std::initializer_list<double> coefficients) {
    Value* square = b_.CreateFMul(x, x);
    return MulAdd(b_.CreateFMul(x, square), Polynomial(square, coefficients),
                  x);
  }

  // The limit, if `x` is `limit wins y ? limit : y`.
  static std::optional<float> ClampOf(Value* x, llvm::CmpInst::Predicate wins) {
    const auto* select = llvm::dyn_cast<llvm::SelectInst>(x);
    const auto* test =
        select != nullptr
            ? llvm::dyn_cast<llvm::FCmpInst>(select->getCondition())
            : nullptr;
    if (test == nullptr || test->getPredicate() != wins ||
        test->getOperand(0) != select->getTrueValue() ||
        test->getOperand(1) != select->getFalseValue())
      return std::nullopt;
    const auto* limit = llvm::dyn_cast<llvm::Constant>(test->getOperand(0));
    if (limit != nullptr && limit->getType()->isVectorTy())
      limit = limit->getSplatValue();
    const auto* number = llvm::dyn_cast_or_null<llvm::ConstantFP>(limit);
    if (number == nullptr) return std::nullopt;
    return number->getValueAPF().convertToFloat();
  }

  // For x = n * ln(2) + r: r, and bits whose lowest are n + bias.
  std::pair<Value*, Value*> ReduceByLn2(Value* x, int bias) {
    Value* rounder = Real(kRounder + bias);
    Value* rounded = MulAdd(x, Real(std::numbers::log2e), rounder);
    Value* n = b_.CreateFSub(rounded, rounder);
    // The first part is so short that its product is exact.
    constexpr double kLn2Head = 0x1.63p-1;
    Value* r = MulAdd(n, Real(kLn2Head - std::numbers::ln2),
                      MulAdd(n, Real(-kLn2Head), x));
    return {r, Bits(rounded)};
  }

  // The same, with `scale * exp(r)` for r.
  std::pair<Value*, Value*> SplitExp(Value* x, int bias, double scale) {
    const auto [r, bits] = ReduceByLn2(x, bias);
    return {Polynomial(r,
                       {1, 1, 0.49999994, 0.16666523, 0.041668292, 0.008368532,
                        0.0013818296},
                       scale),
            bits};
  }

  Value* ShiftedExp(Value* x, int shift) {
    const auto [near, bits] =
        SplitExp(x, kExponentBias + shift, std::ldexp(1, -shift));
    return b_.CreateFMul(near, WithExponent(bits));
  }

  // 1 - 2^(-a * rate), with no cancellation where it is small.
  Value* Saturation(Value* a, Value* rate) {
    Value* rounder = Real(kRounder + kExponentBias);
    Value* rounded = MulAdd(b_.CreateFNeg(a), rate, rounder);
    Value* r = MulAdd(a, rate, b_.CreateFSub(rounded, rounder));
    Value* rest = b_.CreateFMul(
        r, Polynomial(r, {0.6931472, -0.24022649, 0.055503674, -0.009618309,
                          0.0013387388, -0.00015382843}));
    Value* scale = WithExponent(Bits(rounded));
    return MulAdd(scale, rest, b_.CreateFSub(Real(1), scale));
  }

  Value* Polynomial(Value* x, std::initializer_list<double> lowest_first,
                    double scale = 1) {
    Value* sum = nullptr;
    for (const double coefficient : std::views::reverse(lowest_first))
      sum = sum != nullptr ? MulAdd(sum, x, Real(scale * coefficient))
                           : Real(scale * coefficient);
    return sum;
  }

  Value* Real(double value) { return llvm::ConstantFP::get(floats_, value); }
  Value* Integer(uint32_t value) {
    return llvm::ConstantInt::get(integers_, value);
  }
  Value* Bits(Value* x) { return b_.CreateBitCast(x, integers_); }
  // The power of two whose biased exponent is the low nine bits of `bits`.
  Value* WithExponent(Value* bits) {
    return b_.CreateBitCast(b_.CreateShl(bits, kFractionBits), floats_);
  }
  Value* Magnitude(Value* x) {
    return b_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
  }
  Value* AtMost(Value* x, double limit) {
    return b_.CreateSelect(b_.CreateFCmpOLT(Real(limit), x), Real(limit), x);
  }
  Value* AtLeast(Value* x, double limit) {
    return b_.CreateSelect(b_.CreateFCmpOGT(Real(limit), x), Real(limit), x);
  }
  Value* MulAdd(Value* x, Value* y, Value* z) {
    return b_.CreateIntrinsic(llvm::Intrinsic::fmuladd, {floats_}, {x, y, z});
  }

  llvm::IRBuilderBase& b_;
  llvm::Type* floats_;
  llvm::Type* integers_;
};

}  // namespace

Value* Approximate(llvm::IRBuilderBase& b, UnaryOp op, Value* x,
                   EmitExactly exactly) {
  Functions functions(b, x->getType());
  switch (op) {
    case UnaryOp::kExp:
      return functions.Exp(x);
    case UnaryOp::kErf:
      return functions.Erf(x);
    case UnaryOp::kTanh:
      return functions.Tanh(x);
    case UnaryOp::kLog:
      return functions.Log(x);
    case UnaryOp::kExpm1:
      return functions.Expm1(x);
    case UnaryOp::kLog1p:
      return functions.Log1p(x);
    case UnaryOp::kAtan:
      return functions.Atan(x);
    case UnaryOp::kAsin:
      return functions.Asin(x);
    case UnaryOp::kAcos:
      return functions.Acos(x);
    case UnaryOp::kSin:
    case UnaryOp::kCos:
      return WithRareLanes(
          b, OperatorName(op), {x},
          [&](llvm::IRBuilderBase& at, Operands angle) -> Approximation {
            return {
                Functions(at, x->getType())
                    .Sine(angle[0], op == UnaryOp::kCos ? 1 : 0),
                at.CreateFCmpOGT(
                    at.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, angle[0]),
                    llvm::ConstantFP::get(x->getType(), kLargestAngle))};
          },
          exactly);
    default:
      return exactly(b, {x});
  }
}

}  // namespace weft::llvm_backend
