// Subtypes, common supertypes, and structural equality.

#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "ir/structural.h"
#include "ir/subtype.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"

namespace weft {
namespace {

// Two types in one scope, which has the symbols n and m and the shape s.
std::pair<Type, Type> Types(std::string_view a, std::string_view b) {
  const Function function = ParseFunction(
      absl::StrCat("func @f(s: shape[n, m], a: ", a, ", b: ", b, ") {}"));
  return {function.params()[1].type(), function.params()[2].type()};
}

TEST(SubtypeTest, OrdersTypesByWhatTheyKnow) {
  for (const auto& [narrow, wide] : {
           std::pair{"f32[n, 2]", "f32[n, ?]"},
           {"f32[n, ?]", "f32[..]"},
           {"f32[..s]", "f32[..]"},
           {"f32[2]", "tensor[2]"},
           {"shape[n, 2]", "shape[..]"},
           {"(f32[2], i32)", "(f32[?], object)"},
           {"i32", "object"},
           {"func(x: f32[?]) -> f32[2]", "func(x: f32[2]) -> f32[?]"},
           {"func() -> i32", "impure func() -> i32"},
       }) {
    const auto [sub, super] = Types(narrow, wide);
    EXPECT_TRUE(IsSubtype(sub, super)) << narrow;
    EXPECT_FALSE(IsSubtype(super, sub)) << narrow;
  }
}

TEST(SubtypeTest, BindsAFunctionsSymbolsInsideTuples) {
  const auto [a, b] =
      Types("func(p: (f32[k],)) -> f32[k]", "func(p: (f32[j],)) -> f32[j]");
  EXPECT_TRUE(SameType(a, b));
}

TEST(SubtypeTest, ComparesDimensionsAsPolynomials) {
  const auto [a, b] = Types("f32[2 * (n + m)]", "f32[m + n + n + m]");
  EXPECT_TRUE(SameType(a, b));
  const auto [c, d] = Types("f32[n]", "f32[m]");
  EXPECT_FALSE(IsSubtype(c, d));
}

TEST(SubtypeTest, TheCommonSupertypeKeepsWhatBothKnow) {
  struct Case {
    const char *a, *b, *common;
  };
  for (const Case& each : {
           Case{"f32[n, 2]", "f32[n, 3]", "f32[n, ?]"},
           {"f32[n + 1]", "f32[1 + n]", "f32[n + 1]"},
           {"f32[2]", "i32[2]", "tensor[2]"},
           {"f32[2]", "f32[2, 2]", "f32[..]"},
           {"f32[..s]", "f32[..s]", "f32[..s]"},
           {"shape[1, 2]", "shape[1, 3]", "shape[1, ?]"},
           {"(f32[1], i32)", "(f32[2], f32)", "(f32[?], object)"},
           {"(i32,)", "(i32, i32)", "object"},
           {"func() -> f32[1]", "impure func() -> f32[2]",
            "impure func() -> f32[?]"},
           {"f32[..s]", "f32[n, m]", "f32[n, m]"},
           {"f32[..s]", "f32[n, 2]", "f32[n, ?]"},
           {"func(p: f32[?]) -> i32", "func(p: f32[2]) -> i32",
            "func(p: f32[2]) -> i32"},
           {"func(p: f32[?, 3], q: object)",
            "func(p: tensor[2, ?], q: (i32, f32[..]))",
            "func(p: f32[2, 3], q: (i32, f32[..]))"},
           {"func(p: f32[j]) -> (f32[j], i32)",
            "func(p: f32[k]) -> (f32[k], f32)",
            "func(p: f32[j]) -> (f32[j], object)"},
           {"func(p: f32[i, j]) -> f32[j]", "func(p: f32[k, k]) -> f32[k]",
            "func(p: f32[j, j]) -> f32[j]"},
           {"func(p: f32[j], q: f32[j]) -> f32[j]",
            "func(p: f32[?], q: f32[2]) -> f32[2]",
            "func(p: f32[2], q: f32[2]) -> f32[2]"},
           {"func(t: shape[..]) -> (f32[..t], i32)",
            "func(u: shape[..]) -> (f32[..u], f32)",
            "func(t: shape[..]) -> (f32[..t], object)"},
           {"func(g: func() -> object)", "func(g: func() -> i32)",
            "func(g: func() -> i32)"},
           {"func(p: f32[j, j])", "func(p: f32[1, 2])", "object"},
           {"func(p: i32)", "func(p: f32)", "object"},
       }) {
    const auto [a, b] = Types(each.a, each.b);
    const Type common = CommonSupertype(a, b);
    EXPECT_EQ(Print(common), each.common);
    EXPECT_TRUE(IsSubtype(a, common) && IsSubtype(b, common)) << each.a;
    EXPECT_TRUE(SameType(CommonSupertype(b, a), common)) << each.a;
  }
}

TEST(SubtypeTest, SharedTuplesTakeLinearTime) {
  Type a = TensorType::Static(DType::kF32, {1});
  Type b = TensorType::Static(DType::kF32, {2});
  Type common = TensorType(DType::kF32, {Expr()});
  for (int i = 0; i < 60; ++i) {
    for (Type* type : {&a, &b, &common}) *type = TupleType({*type, *type});
  }
  EXPECT_TRUE(StructuralEqual(CommonSupertype(a, b), common));
  EXPECT_EQ(EraseVariables(a, [](const Var&) { return true; }), a);
  EXPECT_TRUE(IsSubtype(a, common));
  EXPECT_FALSE(IsSubtype(common, a));
  const auto taking = [](const Type& type) {
    return Signature(Level::kGraph, {Var("p", type)}, type);
  };
  EXPECT_TRUE(IsSubtype(taking(a), CommonSupertype(taking(a), taking(common))));
}

bool Equal(std::string_view a, std::string_view b) {
  const Function left = ParseFunction(absl::StrCat("kernel @f", a));
  const Function right = ParseFunction(absl::StrCat("kernel @f", b));
  const bool equal = StructuralEqual(left, right);
  EXPECT_EQ(StructuralHash(left) == StructuralHash(right), equal) << a;
  return equal;
}

TEST(StructuralTest, NamesDoNotCountButBindingDoes) {
  EXPECT_TRUE(
      Equal("(a: i32, b: i32) { a - b }", "(b: i32, a: i32) { b - a }"));
  EXPECT_FALSE(
      Equal("(a: i32, b: i32) { a - b }", "(a: i32, b: i32) { b - a }"));
  EXPECT_FALSE(Equal("(a: i32[n], b: i32[n]) {}", "(a: i32[n], b: i32[m]) {}"));
  EXPECT_FALSE(StructuralEqual(IndexVar("x"), IndexVar("x")));
}

TEST(StructuralTest, ConstantsCompareByTheirBits) {
  EXPECT_TRUE(Equal("() { nan }", "() { nan }"));
  EXPECT_FALSE(Equal("() { 0.0 }", "() { -0.0 }"));
  EXPECT_FALSE(Equal("() { i32(1) }", "() { i64(1) }"));
}

}  // namespace
}  // namespace weft
