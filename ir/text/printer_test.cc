#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "ir/op.h"
#include "ir/text/payload_text.h"
#include "ir/text/round_trip_testing.h"

namespace weft {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Repeat : public Stmt {
 public:
  WEFT_CUSTOM_NODE(Repeat, (Many<Maybe<Expr>>, counts, kUse),
                   (Maybe<Axis>, axis, kUse), (Var, var, kDefinition),
                   (Stmt, body, kRegion))
  Repeat(List<Expr> counts, Axis axis, Var var, Stmt body) {
    Init(StaticKind(), 2, Node(), counts, std::move(axis), std::move(var),
         std::move(body));
  }
};

class Clamp : public Expr {
 public:
  WEFT_CUSTOM_NODE(Clamp, (Expr, value, kUse), (Maybe<Expr>, low, kUse))
  Clamp(Expr value, Expr low) {
    InitDerived<Clamp>(0, std::move(value), std::move(low));
  }
  Type DeriveType() const { return value().type(); }
};

class Undefined : public Expr {
 public:
  WEFT_CUSTOM_NODE(Undefined, (Type, like, kAttribute))
  explicit Undefined(const Type& type) { Init(StaticKind(), 0, type, type); }
};

class Symbol : public Expr {
 public:
  WEFT_CUSTOM_NODE(Symbol)
  using Payload = std::string;
  explicit Symbol(std::string name) {
    InitLeaf(StaticKind(), 0, IndexType(), std::move(name));
  }
  const std::string& name() const { return payload<Payload>(); }
};

Constant Floats(const std::vector<uint32_t>& bits) {
  Tensor tensor =
      Tensor::Allocate(DType::kF32, {static_cast<int64_t>(bits.size())})
          .value();
  std::ranges::copy(bits, tensor.data_as<uint32_t>());
  return Constant(tensor);
}

// An expression that is large enough to be labelled.
Expr Large(const Expr& leaf) {
  Expr sum = leaf;
  for (int i = 0; i < 40; ++i) sum = Add(sum, leaf);
  return sum;
}

TEST(PrinterTest, ParametersKeepAnyName) {
  std::vector<Var> params;
  const Var symbol = IndexVar("n");
  for (const char* name : {"input.1", "a/b é", "", "for", "f32", "f32x8",
                           "output", "n", "7", "`\\\"\n\xFF", "relu", "max"}) {
    params.emplace_back(name, TensorType(DType::kF32, {symbol}));
  }
  Module module;
  const Expr result = CallOp("relu", {params[10]});
  module.Set("a b", Function(Signature(Level::kGraph, params, result.type()),
                             Return(result)));
  const Module parsed = Parsed(ExpectRoundTrip(module));
  ASSERT_NE(parsed.Find("a b"), nullptr);
  for (size_t i = 0; i < params.size(); ++i) {
    EXPECT_EQ(parsed.Find("a b")->params()[i].name(), params[i].name());
  }
}

TEST(PrinterTest, AFunctionVariableHidesNoOp) {
  const Var x("x", TensorType::Static(DType::kF32, {2}));
  const Var relu("relu", Signature(Level::kGraph, {x.Fresh()}, x.type()));
  const Expr result =
      MakeCall(Level::kGraph, relu, {CallOp("relu", {x})}).value();
  Module module;
  module.Set("f", Function(Signature(Level::kGraph, {x, relu}, x.type()),
                           Return(result)));
  EXPECT_THAT(ExpectRoundTrip(module), HasSubstr("`relu`(relu(x))"));
}

TEST(PrinterTest, AnOpMayHaveTheNameOfAKeyword) {
  [[maybe_unused]] static const bool registered = RegisterOps({{
      .name = "ramp",
      .summary = "",
      .pattern = OpPattern::kIntrinsic,
      .infer = [](const OpCall&) -> absl::StatusOr<Type> { return VoidType(); },
  }});
  Module module;
  module.Set("f", Function(Signature(Level::kGraph, {}, VoidType()),
                           Evaluate(CallOp("ramp", {}))));
  EXPECT_THAT(ExpectRoundTrip(module), HasSubstr("op ramp()"));
}

TEST(PrinterTest, NumbersKeepTheirTypesAndBits) {
  using Limits = std::numeric_limits<double>;
  const std::pair<Expr, std::string_view> cases[] = {
      {Index(INT64_MIN), "-9223372036854775808"},
      {IntConst(DType::kU64, -1), "u64(18446744073709551615)"},
      {FloatConst(DType::kF32, -0.0), "-0.0"},
      {FloatConst(DType::kF16, -Limits::infinity()), "f16(-inf)"},
      {FloatConst(DType::kF16, 65504), "f16(65500.0)"},
      {FloatConst(DType::kBF16, Limits::quiet_NaN()), "bf16(nan)"},
      {FloatConst(DType::kF64, Limits::denorm_min()), "f64(5e-324)"},
      {FloatConst(DType::kF64, Limits::max()), "f64(1.7976931348623157e+308)"},
      {Cast(DType::kI8, Index(300)), "i8(index(300))"},
      {Cast(DType::kF64, FloatConst(DType::kF32, 0.1)), "f64(f32(0.1))"},
      {Unary(UnaryOp::kNeg, Index(5)), "-(5)"},
      {Sub(Index(1), Index(-1)), "1 - -1"},
  };
  for (const auto& [number, text] : cases) {
    EXPECT_EQ(Print(number), text);
    ExpectRoundTrip(Returning({}, Tuple({number})));
  }
}

TEST(PrinterTest, ArmsOfDifferentTypesKeepThem) {
  const Var x("x", ScalarType(DType::kI32));
  ExpectRoundTrip(
      Returning({x}, Conditional(Bool(true), Add(Index(1), Index(2)), x)));
  ExpectRoundTrip(Returning(
      {}, Conditional(Bool(true), Index(1), FloatConst(DType::kF32, 2))));
}

TEST(PrinterTest, TypesAsValues) {
  const Var n = IndexVar("n");
  for (const Type& type : std::vector<Type>{
           BoolType(), ScalarType(DType::kIndex, 4), VoidType(),
           TupleType({BoolType()}), TensorType(std::nullopt, {Expr(), n}),
           TensorType::Unranked(DType::kF16), ShapeType::Unranked(),
           OpaqueType(Opaque::kType), OpaqueType(Opaque::kHandle),
           Signature(Level::kKernel, {n.Fresh()}, BoolType(),
                     Purity::kImpure)}) {
    ExpectRoundTrip(Returning({n}, TypeValue(type)));
  }
  const Type large = TensorType(DType::kF32, {Large(n)});
  EXPECT_THAT(ExpectRoundTrip(KernelModule(
                  {n}, Sequence({Evaluate(TypeValue(large)),
                                 Alloc(Var("t", large, VarKind::kMutable))}))),
              HasSubstr("alloc t: #1"));
}

TEST(PrinterTest, ConstantsKeepTheirBytes) {
  EXPECT_EQ(Print(Floats({0x3F800000, 0x80000000, 0x7FC00000})),
            "const f32[3] [1.0, -0.0, nan]");
  const Constant large = Floats(std::vector<uint32_t>(17, 1));
  const Module module = Returning(
      {},
      Tuple({Floats({0x7FC00000}), Floats({0xFFC00123}), large, large,
             Constant(Tensor::Allocate(DType::kI8, {1 << 30, 0}).value())}));
  EXPECT_THAT(ExpectRoundTrip(module), HasSubstr("[nan], $c0, $c1, $c1, "));

  const std::string elided = Print(module, {.elide_constants = true});
  EXPECT_THAT(elided, HasSubstr("const f32[17] elided"));
  EXPECT_THAT(ErrorOf(elided), HasSubstr("printed without its constants"));
}

TEST(PrinterTest, ExternsMayShareANameWithAnything) {
  const auto call = [](DType result) -> Stmt {
    const Extern callee("f", Signature(Level::kKernel, {}, ScalarType(result)));
    return Evaluate(MakeCall(Level::kKernel, callee, {}).value());
  };
  EXPECT_EQ(ExpectRoundTrip(
                KernelModule({}, Sequence({call(DType::kI8), call(DType::kU8),
                                           call(DType::kI8)}))),
            R"(extern kernel @f_1() -> i8 = "f"
extern kernel @f_2() -> u8 = "f"

kernel @f() {
  @f_1()
  @f_2()
  @f_1()
}
)");
}

TEST(PrinterTest, LabelsOnlyWhatIsLargeAndRepeatedInTheModule) {
  const Var x = IndexVar("x");
  const Expr small = Add(x, x);
  const Expr large = Large(x);
  EXPECT_THAT(Print(Returning({x}, Mul(small, small))), Not(HasSubstr("#")));
  // `large` has an owner here, outside the module.
  EXPECT_THAT(Print(Returning({x}, Mul(large, x))), Not(HasSubstr("#")));
  EXPECT_EQ(Print(Mul(large, large)), "(#1 = " + Print(large) + ") * #1");
}

TEST(PrinterTest, NoLabelSpansTwoDefinitionsOfAVariable) {
  const Var n = IndexVar("n");
  const Var i = IndexVar("i");
  const Expr inner = Large(i);
  const Expr outer = Large(n);
  const auto loop = [&] { return For(i, outer, Evaluate(inner)); };
  const std::string text = ExpectRoundTrip(
      KernelModule({n}, Sequence({Evaluate(outer), loop(), loop()})));
  EXPECT_THAT(text, HasSubstr("0..#1"));
  EXPECT_THAT(text, Not(HasSubstr("#2")));
}

TEST(PrinterTest, RegisteredKindsUseTheGenericForm) {
  const Var n = IndexVar("n");
  const Var i = IndexVar("i");
  const Var k = IndexVar("k");
  const Stmt body = Sequence(
      {Evaluate(Clamp(i, Expr())),
       Evaluate(Load(Undefined(TensorType(DType::kF32, {k})), {Clamp(i, k)}))});
  EXPECT_EQ(ExpectRoundTrip(KernelModule(
                {n}, Repeat({n, Expr()}, Axis(k, Index(0), n), i, body))),
            "kernel @f(n: index) {\n"
            "  node Repeat.2(counts = [n, ?], "
            "axis = node Axis(begin = 0, end = n, var = k: index), "
            "var = i: index, body = do {\n"
            "    node Clamp(value = i)\n"
            "    (node Undefined(like = is f32[k]) -> f32[k])"
            "[node Clamp(value = i, low = k)]\n"
            "  })\n"
            "}\n");
  EXPECT_THAT(ErrorOf("func @f() { node Clamp(value = do {}) }"),
              HasSubstr("the slot `value` cannot hold this"));
  EXPECT_THAT(ErrorOf("func @f() { node Clamp(low = 1) }"),
              HasSubstr("expected `value`"));
}

TEST(PrinterTest, APayloadNeedsItsOwnText) {
  const Module module = Returning({}, Symbol("a\"b"));
  RegisterPayloadText(Symbol::StaticKind(), {});
  EXPECT_THAT(ErrorOf(Print(module)), HasSubstr("no registered text"));
  RegisterPayloadText(
      Symbol::StaticKind(),
      {.print = [](const Node& node) { return node.As<Symbol>().name(); },
       .parse = [](std::string_view text) -> absl::StatusOr<Node> {
         return Symbol(std::string(text));
       }});
  EXPECT_THAT(ExpectRoundTrip(module), HasSubstr(R"(node Symbol "a\"b")"));
}

}  // namespace
}  // namespace weft
