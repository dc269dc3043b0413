#include "backends/llvm/powers.h"

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace weft::llvm_backend {
namespace {

using llvm::Value;

constexpr int kFractionBits = 52;
// A sum with this is rounded to a whole number, which its low bits then hold.
constexpr double kRounder = 0x1.8p52;

Value* Real(const Value* like, double value) {
  return llvm::ConstantFP::get(like->getType(), value);
}

Value* Widened(llvm::IRBuilderBase& b, Value* x) {
  return b.CreateFPExt(x, x->getType()->getWithNewType(b.getDoubleTy()));
}

Value* Magnitude(llvm::IRBuilderBase& b, Value* x) {
  return b.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, x);
}

Value* MulAdd(llvm::IRBuilderBase& b, Value* x, Value* y, Value* z) {
  return b.CreateIntrinsic(llvm::Intrinsic::fmuladd, {x->getType()}, {x, y, z});
}

// For a normal float x = 2^n * m, this is n + 2 * atanh((m - 1) / (m + 1)) /
// ln(2).
Value* Log2(llvm::IRBuilderBase& b, Value* x) {
  constexpr int kFloatFractionBits = 23;
  Value* bits =
      b.CreateBitCast(x, x->getType()->getWithNewType(b.getInt32Ty()));
  Value* least = llvm::ConstantInt::get(bits->getType(),
                                        std::bit_cast<uint32_t>(0.70710677F));
  Value* n = b.CreateAShr(b.CreateSub(bits, least), kFloatFractionBits);
  Value* m = Widened(
      b, b.CreateBitCast(b.CreateSub(bits, b.CreateShl(n, kFloatFractionBits)),
                         x->getType()));
  Value* s =
      b.CreateFDiv(b.CreateFSub(m, Real(m, 1)), b.CreateFAdd(m, Real(m, 1)));
  Value* square = b.CreateFMul(s, s);
  Value* series = Real(s, 2 * std::numbers::log2e / 13);
  for (int power = 11; power > 0; power -= 2)
    series =
        MulAdd(b, series, square, Real(s, 2 * std::numbers::log2e / power));
  return MulAdd(b, s, series, b.CreateSIToFP(n, s->getType()));
}

// Beyond the clamp, the result is 0 or infinite as a float.
Value* Exp2(llvm::IRBuilderBase& b, Value* x) {
  constexpr int kDegree = 8;
  x = b.CreateSelect(b.CreateFCmpOLT(x, Real(x, 200)), x, Real(x, 200));
  x = b.CreateSelect(b.CreateFCmpOGT(x, Real(x, -200)), x, Real(x, -200));
  Value* rounded = b.CreateFAdd(x, Real(x, kRounder));
  Value* r = b.CreateFSub(x, b.CreateFSub(rounded, Real(x, kRounder)));
  const auto term = [&](int k) {
    return Real(x, std::pow(std::numbers::ln2, k) / std::tgamma(k + 1));
  };
  Value* series = term(kDegree);
  for (int k = kDegree; k-- > 0;) series = MulAdd(b, series, r, term(k));
  llvm::Type* integers = x->getType()->getWithNewType(b.getInt64Ty());
  return b.CreateBitCast(
      b.CreateAdd(
          b.CreateBitCast(series, integers),
          b.CreateShl(b.CreateBitCast(rounded, integers), kFractionBits)),
      x->getType());
}

}  // namespace

Approximation ApproximatePow(llvm::IRBuilderBase& b, Operands operands) {
  Value* x = operands[0];
  Value* y = operands[1];
  Value* is_usual =
      b.CreateAnd(b.CreateAnd(b.CreateFCmpOGE(x, Real(x, 0x1p-126)),
                              b.CreateFCmpOLT(x, Real(x, INFINITY))),
                  b.CreateFCmpOLT(Magnitude(b, y), Real(y, INFINITY)));
  return {b.CreateFPTrunc(Exp2(b, b.CreateFMul(Widened(b, y), Log2(b, x))),
                          x->getType()),
          b.CreateNot(is_usual)};
}

// A quotient below 2^28 cannot be rounded up to a whole number, and its product
// with a float is exact.
Approximation ApproximateFmod(llvm::IRBuilderBase& b, Operands operands) {
  Value* x = Widened(b, operands[0]);
  Value* y = Widened(b, operands[1]);
  Value* quotient =
      b.CreateUnaryIntrinsic(llvm::Intrinsic::trunc, b.CreateFDiv(x, y));
  Value* rest = b.CreateFPTrunc(b.CreateFSub(x, b.CreateFMul(quotient, y)),
                                operands[0]->getType());
  return {b.CreateCopySign(rest, operands[0]),
          b.CreateOr(b.CreateFCmpUGE(Magnitude(b, quotient), Real(x, 0x1p28)),
                     b.CreateFCmpUNO(rest, rest))};
}

}  // namespace weft::llvm_backend
