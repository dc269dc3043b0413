// Deep trees and huge DAGs. Anything worse than linear would not finish.

#include <cstddef>

#include "absl/strings/str_cat.h"
#include "ir/test_support.h"
#include "ir/text/round_trip_testing.h"

namespace weft {
namespace {

using ::testing::HasSubstr;

struct Nest {
  std::string_view before, open, middle, close;

  std::string Text(size_t depth) const {
    std::string text =
        absl::StrCat("kernel @f(c: bool, a: index[9]) {", before);
    for (size_t i = 0; i < depth; ++i) text += open;
    text += middle;
    for (size_t i = 0; i < depth; ++i) text += close;
    return text + "}";
  }
};

TEST(ScaleTest, TextNestedDeeplyRoundTripsOnASmallStack) {
  OnSmallStack([] {
    constexpr size_t kDepth = 100'000 / kSlowdown;
    for (const Nest& nest : {
             Nest{"", "for i in 0..2 {", "a[i]", "}"},
             Nest{"", "if c {} else ", "{}", ""},
             Nest{"", "cfg { ^b: ", "", "}"},
             Nest{"", "1 - (", "1", ")"},
             Nest{"", "!", "c", ""},
             Nest{"", "a[", "0", "]"},
             Nest{"", "(", "c", ",)"},
             Nest{"", "min(0, ", "a[0]", ")"},
             Nest{"let y = ", "{ let y = ", "1", "; y }"},
             Nest{"let y = ", "if c { 1 } else ", "{ 2 }", ""},
             Nest{"let y = ", "reduce(k in 0..2, init = 0) {", "k", "}"},
             Nest{"let y = ", "func() { let g = ", "1", "}"},
             Nest{"type ", "(", "f32", ",)"},
             Nest{"type ", "func() -> ", "f32", ""},
         }) {
      SCOPED_TRACE(nest.open);
      EXPECT_LT(ExpectRoundTrip(Parsed(nest.Text(kDepth))).size(),
                300 * kDepth);
    }
  });
}

TEST(ScaleTest, AMillionDeepChainRoundTrips) {
  OnSmallStack([] {
    const Var x = IndexVar("x");
    Expr chain = x;
    for (int i = 0; i < 1'000'000 / kSlowdown; ++i)
      chain = Sub(x, std::move(chain));
    ExpectRoundTrip(Returning({x}, chain));
  });
}

TEST(ScaleTest, AnErrorComesBackFromDeepInside) {
  OnSmallStack([] {
    EXPECT_THAT(ErrorOf(Nest{"", "{", "oops", "}"}.Text(100'000 / kSlowdown)),
                HasSubstr("unknown variable `oops`"));
  });
}

TEST(ScaleTest, RefusesTextPastTheLimit) {
  for (const Nest& nest : {Nest{"", "(", "c", ")"}, Nest{"", "!", "c", ""}}) {
    EXPECT_THAT(ErrorOf(nest.Text(2'000'001)),
                HasSubstr("nested too deeply: the limit is 2000000"));
  }
}

TEST(ScaleTest, GraphsWithVeryManyPathsStayShort) {
  const Var x = IndexVar("x");
  const Var i = IndexVar("i");
  Expr expr = x;
  Expr numbers = IntConst(DType::kI8, 1);
  Type type = IndexType();
  Stmt stmt = Evaluate(x);
  Stmt body = Nop();
  for (int level = 0; level < 60; ++level) {
    expr = Mul(expr, expr);
    numbers = Add(numbers, numbers);
    type = TupleType({type, type});
    // `i` is defined again between the two uses.
    stmt = If(Bool(true), stmt, Sequence({For(i, x, Nop()), stmt}));
    const Var t = IndexVar("t");
    body = Sequence({Let(t, x), If(Compare(CompareOp::kLt, t, x), body, body)});
  }
  const Module module =
      KernelModule({x}, Sequence({stmt, body, Evaluate(expr), Evaluate(numbers),
                                  Evaluate(TypeValue(type))}));
  const std::string text = Print(module);
  EXPECT_LT(text.size(), 40'000);
  EXPECT_EQ(Print(Parsed(text)), text);
  ExpectRoundTrip(Returning({x}, Tuple({expr, numbers, TypeValue(type)})));
}

}  // namespace
}  // namespace weft
