// Every operator and cast, compiled, against runtime/numbers/arithmetic.h.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/llvm/jit.h"
#include "gtest/gtest.h"
#include "ir/arithmetic.h"
#include "ir/type_inference.h"
#include "runtime/numbers/arithmetic.h"
#include "transforms/lower/convert_to_cfg.h"

namespace weft {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

std::vector<Scalar> BoundaryValues(DType dtype) {
  std::vector<Scalar> values;
  std::mt19937_64 random(static_cast<int>(dtype));
  if (!IsFloat(dtype)) {
    const auto add = [&](uint64_t bits) {
      values.push_back({.i = WrapToInteger(dtype, static_cast<int64_t>(bits))});
      values.push_back(
          {.i = WrapToInteger(dtype, static_cast<int64_t>(-bits))});
    };
    for (const uint64_t small : {0, 1, 2, 3, 7, 8, 257, 2049, 65519, 65520}) {
      add(small);
    }
    const uint64_t top = uint64_t{1} << (BitWidth(dtype) - 1);
    for (const uint64_t large : {top, top - 1, top / 2 + (top >> 25) + 1}) {
      add(large);
    }
    for (int i = 0; i < 8; ++i) add(random() >> (8 * i));
    return values;
  }
  const auto add = [&](double value) {
    values.push_back({.f = RoundToFloat(dtype, value)});
    values.push_back({.f = RoundToFloat(dtype, -value)});
  };
  for (const double value :
       {0.0, 0.5, 1.0, 1.5, 2.5, 3.0, 127.5, 128.0, 255.9, 256.0, 32768.0,
        65504.0, 65519.9, 65520.0, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 0x1.fep127,
        0x1.ffp127, 0x1.fffffep127, 1e308, 0x1p-14, 0x1p-24, 0x1p-25, 0x1.8p-24,
        0x1p-126, 0x1p-133, 0x1p-134, 0x1p-149, 0x1p-1074,
        // Just past a tie, which rounding twice would miss.
        1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-8 + 0x1p-40, kInfinity, std::nan("")}) {
    add(value);
  }
  for (int i = 0; i < 8; ++i) add(std::ldexp(random(), 3 * i - 72));
  return values;
}

// An expression in two variables of one dtype.
struct Case {
  std::string name;
  std::function<Expr(const Expr&, const Expr&)> build;
  std::function<Scalar(Scalar, Scalar)> expected;
  bool either_zero = false;
};

std::vector<Case> CasesFor(DType dtype) {
  std::vector<Case> cases;
  for (size_t i = 0; i < kUnaryOpNames.size(); ++i) {
    const auto op = static_cast<UnaryOp>(i);
    if (!Accepts(op, dtype)) continue;
    cases.push_back(
        {std::string(OperatorName(op)),
         [=](const Expr& x, const Expr&) { return Unary(op, x); },
         [=](Scalar x, Scalar) { return ApplyUnary(op, dtype, x); }});
  }
  for (size_t i = 0; i < kBinaryOpNames.size(); ++i) {
    const auto op = static_cast<BinaryOp>(i);
    if (!Accepts(op, dtype)) continue;
    const std::string name(OperatorName(op));
    const bool is_extreme = op == BinaryOp::kMin || op == BinaryOp::kMax;
    cases.push_back(
        {name, [=](const Expr& x, const Expr& y) { return Binary(op, x, y); },
         [=](Scalar x, Scalar y) { return ApplyBinary(op, dtype, x, y); },
         is_extreme});
    // These have special forms for a constant operand.
    if (!is_extreme && op != BinaryOp::kFloorDiv && op != BinaryOp::kFloorMod) {
      continue;
    }
    for (const double number : {-1.0, 7.0, 8.0, std::nan("")}) {
      const Scalar c = ApplyCast(DType::kF64, dtype, {.f = number});
      cases.push_back(
          {absl::StrCat(name, " with ", number),
           [=](const Expr& x, const Expr&) {
             return Binary(op, x, Number(x.type(), c));
           },
           [=](Scalar x, Scalar) { return ApplyBinary(op, dtype, x, c); },
           is_extreme});
    }
  }
  for (size_t i = 0; i < kCompareOpSymbols.size(); ++i) {
    const auto op = static_cast<CompareOp>(i);
    cases.push_back(
        {std::string(OperatorName(op)),
         [=](const Expr& x, const Expr& y) { return Compare(op, x, y); },
         [=](Scalar x, Scalar y) {
           return Scalar{.i = ApplyCompare(op, dtype, x, y)};
         }});
  }
  for (int i = 0; i < kNumDTypes; ++i) {
    const auto to = static_cast<DType>(i);
    cases.push_back(
        {"to " + std::string(DTypeName(to)),
         [=](const Expr& x, const Expr&) { return Cast(to, x); },
         [=](Scalar x, Scalar) { return ApplyCast(dtype, to, x); }});
  }
  return cases;
}

// for i in 0..n step lanes { out[i] = build(x[i], y[i]) }
Function Elementwise(const Case& test, DType dtype, int lanes) {
  const Var n = IndexVar("n");
  const Var i = IndexVar("i");
  const Expr at = lanes == 1 ? Expr(i) : Ramp(i, Index(1), lanes);
  const Var x("x", TensorType(dtype, {n}));
  const Var y("y", TensorType(dtype, {n}));
  const Expr value = test.build(Load(x, {at}), Load(y, {at}));
  const Var out("out", TensorType(value.dtype(), {n}), VarKind::kMutable);
  return ConvertToCfg(
      Function(Signature(Level::kKernel, {x, y, out}, VoidType()),
               For(i, Index(0), n, Index(lanes), Store(out, {at}, value))));
}

bool Agree(const Case& test, DType dtype, Scalar a, Scalar b) {
  if (!IsFloat(dtype)) return a.i == b.i;
  if (std::isnan(a.f)) return std::isnan(b.f);
  return a.f == b.f &&
         (test.either_zero || std::signbit(a.f) == std::signbit(b.f));
}

void CheckDType(DType dtype, int lanes, const LlvmOptions& options) {
  const std::vector<Case> cases = CasesFor(dtype);
  Module module;
  for (const Case& test : cases) {
    module.Set(test.name, Elementwise(test, dtype, lanes));
  }
  const auto kernels = CompileKernels(module, options);
  ASSERT_TRUE(kernels.ok()) << kernels.status();

  // Every pair of values.
  const std::vector<Scalar> values = BoundaryValues(dtype);
  const int64_t n = (values.size() * values.size() / lanes + 1) * lanes;
  Tensor x = *Tensor::Allocate(dtype, {n});
  Tensor y = *Tensor::Allocate(dtype, {n});
  for (int64_t i = 0; i < n; ++i) {
    x.Set(i, values[i % values.size()]);
    y.Set(i, values[i / values.size() % values.size()]);
  }

  KernelContext context(nullptr);
  for (const Case& test : cases) {
    const DType result = module.Find(test.name)->params()[2].dtype();
    const Tensor out = *Tensor::Allocate(result, {n});
    KernelSlot slots[] = {{.i = n}, {x.data()}, {y.data()}, {out.data()}};
    ASSERT_EQ((*kernels)->Find(test.name)(slots, &context), 0);
    for (int64_t i = 0; i < n; ++i) {
      const Scalar expected = test.expected(x.Get(i), y.Get(i));
      if (Agree(test, result, expected, out.Get(i))) continue;
      ADD_FAILURE() << test.name << " of " << DTypeName(dtype) << " "
                    << FormatScalar(dtype, x.Get(i)) << ", "
                    << FormatScalar(dtype, y.Get(i)) << " is "
                    << FormatScalar(result, out.Get(i)) << ", not "
                    << FormatScalar(result, expected);
      break;
    }
  }
}

void CheckAll(int lanes, LlvmOptions options) {
  options.strict_fp = true;
  options.threads = 2;
  for (int i = 0; i < kNumDTypes; ++i) {
    CheckDType(static_cast<DType>(i), lanes, options);
  }
}

// The worst error, in units of the last place of the exact result.
double WorstError(UnaryOp op, int lanes, const LlvmOptions& options,
                  BinaryOp clamp = BinaryOp::kMin,
                  std::optional<double> limit = {}) {
  const Case test = {
      "f",
      [=](const Expr& x, const Expr&) {
        return Unary(op,
                     limit ? Binary(clamp, x, Number(x.type(), *limit)) : x);
      },
      nullptr};
  Module module;
  module.Set("f", Elementwise(test, DType::kF32, lanes));
  const auto kernels = CompileKernels(module, options);
  std::vector<float> x;
  for (const Scalar value : BoundaryValues(DType::kF32))
    x.push_back(static_cast<float>(value.f));
  for (uint64_t bits = 0; bits >> 32 == 0; bits += 4099)
    x.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  x.resize(x.size() - (x.size() % lanes));
  std::vector<float> y(x.size());
  KernelSlot slots[] = {
      {.i = std::ssize(x)}, {x.data()}, {x.data()}, {y.data()}};
  KernelContext context(nullptr);
  (*kernels)->Find("f")(slots, &context);

  double worst = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    const Scalar given = {.f = x[i]};
    const double exact =
        ApplyUnary(op, DType::kF64,
                   limit ? ApplyBinary(clamp, DType::kF64, given, {.f = *limit})
                         : given)
            .f;
    const double rounded = RoundToFloat(DType::kF32, exact);
    if (Agree(test, DType::kF32, {.f = rounded}, {.f = y[i]})) continue;
    if (!std::isfinite(rounded) || !std::isfinite(y[i]) || exact == 0)
      return kInfinity;
    worst = std::max(worst, std::ldexp(std::abs(y[i] - exact),
                                       23 - std::max(std::ilogb(exact), -126)));
  }
  return worst;
}

TEST(Operators, ApproximationsAreWithinTheirStatedErrors) {
  const std::pair<UnaryOp, double> bounds[] = {
      {UnaryOp::kExp, 2},   {UnaryOp::kLog, 2},  {UnaryOp::kExpm1, 4},
      {UnaryOp::kLog1p, 4}, {UnaryOp::kSin, 4},  {UnaryOp::kCos, 4},
      {UnaryOp::kErf, 4},   {UnaryOp::kTanh, 4}, {UnaryOp::kAtan, 4},
      {UnaryOp::kAsin, 4},  {UnaryOp::kAcos, 4}};
  for (const auto& [op, bound] : bounds) {
    SCOPED_TRACE(OperatorName(op));
    EXPECT_LE(WorstError(op, 16, {}), bound);
    // It has no fused multiply-add.
    EXPECT_LE(WorstError(op, 1, {.cpu = "x86-64"}), bound);
  }
}

TEST(Operators, ExpOfAClampedArgumentIsAsAccurate) {
  for (const double limit : {-100, -80, 0, 43, 60}) {
    for (const BinaryOp clamp : {BinaryOp::kMin, BinaryOp::kMax})
      EXPECT_LE(WorstError(UnaryOp::kExp, 16, {}, clamp, limit), 2) << limit;
  }
}

TEST(Operators, OnScalars) { CheckAll(1, {}); }

TEST(Operators, OnVectors) { CheckAll(8, {}); }

TEST(Operators, OnOddVectorsUnoptimized) {
  CheckAll(3, {.cpu = "", .optimize = false});
}

#ifdef __x86_64__
TEST(Operators, OnTheOldestProcessor) { CheckAll(4, {.cpu = "x86-64"}); }
#endif

}  // namespace
}  // namespace weft
