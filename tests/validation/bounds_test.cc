// Each element's bound must hold what a sound pipeline does to it, and little
// more, however deep the program is.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "checking/validation/validate.h"
#include "driver/load.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "ops/elements.h"
#include "transforms/registry.h"

namespace weft {
namespace {

// Each parameter of `@main` but the first becomes a random constant.
Module WithWeights(std::string_view text) {
  Module module = *LoadText(text, "t.weft");
  const Function main = *module.Find("main");
  std::mt19937 random(1);
  std::vector<Stmt> body;
  for (const Var& param : main.params().subspan(1)) {
    Tensor weights = *Tensor::Allocate(
        param.dtype(), *param.type().As<TensorType>().static_shape());
    const int64_t terms = weights.size() / weights.shape()[0];
    const double spread = 2 / std::sqrt(static_cast<double>(terms));
    for (int64_t i = 0; i < weights.size(); ++i) {
      weights.Set(
          i, {.f = ((static_cast<double>(random()) * 0x1p-31) - 1) * spread});
    }
    body.push_back(Let(param, Constant(weights)));
  }
  body.push_back(main.body());
  module.Set("main",
             Function(FunctionType(Level::kGraph, Purity::kPure, main.symbols(),
                                   {main.params()[0]}, main.result()),
                      Sequence(body)));
  return module;
}

ValidationOptions OfCompiling() {
  return {.pipeline = *ParsePipeline(PassesTo(Stage::kCfg, true), AllPasses()),
          .has_back_end = true};
}

Pipeline::iterator Find(Pipeline& pipeline, std::string_view name) {
  return std::ranges::find_if(pipeline, [&](const PipelineStep& step) {
    return step.pass.name == name;
  });
}

// Puts the pass `faulty` after another. It is sound with strict floats, so that
// only the bounds can catch it.
template <class F>
ValidationOptions WithFault(std::string_view after, F rule) {
  ValidationOptions options = OfCompiling();
  const auto run = [rule](Function function, const PassContext& context) {
    if (!context.strict_fp) RewriteInPlace(function, rule);
    return function;
  };
  const Pass pass = {"faulty", "", OnFunctions(std::nullopt, run)};
  options.pipeline.insert(Find(options.pipeline, after) + 1, {pass, {}});
  options.narrows = false;
  return options;
}

// The guilty pass, "inconclusive", or "".
std::string Verdict(const Module& module, const ValidationOptions& options) {
  const absl::StatusOr<ValidationReport> report = Validate(module, options);
  if (!report.ok()) return std::string(report.status().message());
  if (report->mismatch) return report->mismatch->pass;
  return report->inconclusive.empty() ? "" : "inconclusive";
}

TEST(BoundsTest, HoldWhatSoundPassesDo) {
  for (const std::string_view text : {
           R"(kernel @main(x: f32[n], sum: mut f32[1]) {
                for i in 0..n { sum[0] = sum[0] + x[i] * x[i] } })",
           R"(kernel @main(x: f64[n, 40], y: mut f64[n]) {
                for i in 0..n parallel {
                  y[i] = sqrt(reduce(k in 0..40, init = 0.0) { x[i, k] * x[i, k] }) } })",
           R"(kernel @main(x: f32[n], y: mut i32[n]) {
                for i in 0..n { if exp(x[i]) * 3.0 - 1.0 > 2.0 { y[i] = 1 } } })",
           R"(func @main(x: f16[n, 24], w: f16[24, 24]) -> f16[n, 24] {
                return softmax(matmul(gelu(matmul(x, w)), w)) })",
           R"(func @main(x: f32[n, 4]) -> f32[n, 4] {
                let p = softmax(x * 0.3 + const f32[4] [0, 0, 0, -3.4028234e38])
                return where(not_equal(p, p), const f32[] 0, p) * 3 })",
           R"(func @main(x: f32[n, 40]) -> i8[n, 40] {
                let d = x - reduce_mean(x, axes = [1], keep_dims = true)
                let v = reduce_mean(d * d, axes = [1], keep_dims = true)
                return cast(d / sqrt(v + 1e-5) * 30, to = i8) })",
       }) {
    const absl::StatusOr<Module> module = LoadText(text, "t.weft");
    ASSERT_EQ(module.status(), absl::OkStatus());
    EXPECT_EQ(Verdict(*module, OfCompiling()), "") << text;
  }
}

TEST(BoundsTest, IgnoreLargeNeighboursAndNarrowFloatsElsewhere) {
  const Module module = *LoadText(R"(
    kernel @main(x: f32[2], y: mut f32[2], narrow: mut f16[1]) {
      y[0] = x[0] * 1e20
      y[1] = x[1] * 3.0
      narrow[0] = f16(x[0])
    })",
                                  "t.weft");
  EXPECT_EQ(Verdict(module, WithFault("lower-ops",
                                      [](FloatConst number) {
                                        return number.value() == 3
                                                   ? FloatConst(DType::kF32,
                                                                3.00001)
                                                   : std::move(number);
                                      })),
            "faulty");
}

TEST(BoundsTest, KeepSumsOfSmallIntegersExact) {
  const Module module = *LoadText(
      "func @main(x: f32[n, 50]) -> f32[n] { return reduce_sum(x, axes = [1]) "
      "}",
      "t.weft");
  ValidationOptions options = WithFault("lower-ops", [](Store store) {
    store.set_value(store.value() * (1 + 0x1p-22));
    return store;
  });
  options.recipes = {{.data = TrialData::kOrdinary}};
  EXPECT_EQ(Verdict(module, options), "");
  options.recipes = {{.data = TrialData::kMask}};
  EXPECT_EQ(Verdict(module, options), "faulty");
}

TEST(BoundsTest, StaySharpThroughThirtyLayers) {
  std::string text =
      "func @main(x: f32[4, 9], first: f32[9, 64], w: f32[64, 64], "
      "last: f32[64, 7]) -> f32[4, 7] {\nlet t = matmul(x, first) + 1\n";
  for (int layer = 0; layer < 30; ++layer) {
    text +=
        "let t = t + gelu(matmul(t, w))\n"
        "let t = t - reduce_mean(t, axes = [1], keep_dims = true)\n"
        "let t = t / sqrt(reduce_mean(t * t, axes = [1], keep_dims = true))\n";
  }
  const Module module = WithWeights(text + "return matmul(t, last)\n}");
  const auto verdict = [&](ValidationOptions options) {
    options.recipes = {{}};
    options.max_steps = 10'000;
    return Verdict(module, options);
  };
  const auto scaling = [](std::string_view type_of_weights, double factor) {
    return WithFault("decompose-ops", [=](Call call) -> Expr {
      if (AsCallOf(call, "matmul") == nullptr ||
          Print(call.args()[1].type()) != type_of_weights)
        return call;
      return CallOp("mul", {call, ScalarTensor(DType::kF32, factor)});
    });
  };
  EXPECT_EQ(verdict(OfCompiling()), "");
  EXPECT_EQ(verdict(scaling("f32[64, 7]", 1.002)), "faulty");
  EXPECT_EQ(verdict(scaling("f32[9, 64]", 1.02)), "faulty");
  // This one may be too small to convict of, but must not pass.
  EXPECT_NE(verdict(scaling("f32[9, 64]", 1.002)), "");
}

TEST(BoundsTest, ThatSayNothingAreInconclusive) {
  const Module module = *LoadText(R"(
    kernel @main(x: f32[n], y: mut f32[n]) {
      for i in 0..n { let s = x[i] * 1e4; y[i] = (s + 1.0) * (s - 1.0) - s * s }
    })",
                                  "t.weft");
  ValidationOptions options = WithFault("lower-ops", [](Store store) {
    store.set_value(store.value() + 0.5);
    return store;
  });
  options.recipes = {{.sizes = {33}}};
  EXPECT_EQ(Verdict(module, options), "inconclusive");
}

}  // namespace
}  // namespace weft
