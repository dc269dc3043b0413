// Most telling under ThreadSanitizer.

#include <string>
#include <thread>
#include <utility>

#include "gtest/gtest.h"
#include "ir/graph_mutator.h"
#include "ir/module.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"

namespace weft {
namespace {

TEST(ThreadsTest, TwoReadAndRewriteOneSharedFunction) {
  const Function shared = ParseFunction(
      "kernel @f(a: mut i32[n]) { for i in 0..n { for j in 1..i { a[j] = a[j - "
      "1] + 1 } } }");
  const std::string before = Print(shared);
  const auto work = [&] {
    for (int round = 0; round < 500; ++round) {
      const Expr result = Rewrite(Instantiate(shared), [](IntConst c) -> Expr {
        return IntConst(c.dtype(), c.value());
      });
      EXPECT_TRUE(StructuralEqual(result, shared));
      EXPECT_EQ(StructuralHash(Rewrite(shared, [](Expr e) { return e; })),
                StructuralHash(result));
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(Print(shared), before);
}

struct ReluToExp : GraphMutator<ReluToExp> {
  static Expr Leave(Call call) {
    return AsCallOf(call, "relu") != nullptr ? CallOp("exp", call.args())
                                             : std::move(call);
  }
};

TEST(ThreadsTest, TwoReadAndRewriteOneSharedModule) {
  const auto module_with = [](const std::string& op) {
    return ParseOrDie(
        "func @g(x: f32[n]) -> f32[n] { let t = " + op +
        "(x); return t }\n"
        "func @f(x: f32[m]) -> f32[m] { let t = @g(x); return t }");
  };
  const Module shared = module_with("relu");
  const Module expected = module_with("exp");
  const std::string before = Print(shared);
  const auto work = [&] {
    for (int round = 0; round < 200; ++round) {
      Module own = shared;
      EXPECT_TRUE(ReluToExp().Run(own).ok());
      EXPECT_TRUE(StructuralEqual(own, expected));
      EXPECT_NE(shared.Find("g"), nullptr);
      EXPECT_EQ(Print(shared), before);
    }
  };
  std::thread other(work);
  work();
  other.join();
}

}  // namespace
}  // namespace weft
