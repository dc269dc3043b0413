// Most telling under ThreadSanitizer.

#include <string>
#include <thread>

#include "gtest/gtest.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/substitute.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"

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

}  // namespace
}  // namespace weft
