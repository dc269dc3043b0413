#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "ir/text/round_trip_testing.h"
#include "ir/walk.h"
#include "runtime/system/file.h"

namespace weft {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using ::testing::StartsWith;

std::vector<std::string> DocumentedExamples() {
  const std::string page = ReadFile("docs/text-format.md").value();
  constexpr std::string_view kFence = "```weft\n";
  std::vector<std::string> examples;
  for (size_t at = page.find(kFence); at != std::string::npos;
       at = page.find(kFence, at)) {
    at += kFence.size();
    examples.push_back(page.substr(at, page.find("```", at) - at));
  }
  return examples;
}

// The kinds that the page shows only in its tables.
constexpr std::string_view kOtherKinds = R"(
kernel @vectors(a: f32[n], v: f32x4, c: bool) -> f32 {
  let w = shuffle([0, 4], v, a[checked(ramp(0, 1, 4), n where v > 0)])
  let s = { let t = shuffle([1], w); t + t }
  return select(c && !c, f32(n), (s, s).1)
}
func @shapes(s: shape[n, ?], t: (f32[..s], tensor[?])) -> type { return f16 }
)";

std::string InKernel(std::string_view body) {
  return absl::StrCat(
      "kernel @f(a: mut i32[n], x: i32, d: f64, v: i8x4, c: bool) {\n", body,
      "\n}\n");
}

// The value of `let y = text`, printed alone so that its numbers state types.
std::string ValueOf(std::string_view text) {
  const Module module = Parsed(InKernel(absl::StrCat("let y = ", text)));
  if (module.size() == 0) return "";
  const Expr& value = module.entries()[0].function.body().As<Let>().value();
  return absl::StrCat(Print(value), " : ", Print(value.type()));
}

TEST(ParserTest, ExamplesCoverEveryKindAndRoundTripWithSpans) {
  std::vector<std::string> examples = DocumentedExamples();
  examples.emplace_back(kOtherKinds);
  std::set<Kind> seen;
  for (const std::string& example : examples) {
    const Module module = Parsed(example);
    const std::string text = ExpectRoundTrip(module);
    EXPECT_EQ(Print(Parsed(text)), text);
    for (const Module::Entry& entry : module.entries()) {
      Walk(entry.function, [&](const Node& node) { seen.insert(node.kind()); });
      // Inferred types have no place in the text, and a key has its
      // attribute's.
      Walk(entry.function, [&](const Node& node) {
        if (node.Is<Type>() || node.Is<String>()) return WalkStep::kSkip;
        EXPECT_TRUE(node.span().known()) << Print(node);
        return WalkStep::kContinue;
      });
    }
  }
  for (size_t i = 0; i < static_cast<size_t>(Kind::kFirstRegistered); ++i) {
    const auto kind = static_cast<Kind>(i);
    EXPECT_TRUE(seen.contains(kind)) << InfoOf(kind).name;
  }
}

TEST(ParserTest, EveryTruncationOfAnExampleParsesOrHasAPlace) {
  for (const std::string& example : DocumentedExamples()) {
    for (size_t size = 0; size < example.size(); ++size) {
      const std::string error = ErrorOf(example.substr(0, size));
      if (!error.empty()) ASSERT_THAT(error, StartsWith("t.weft:"));
    }
  }
}

TEST(ParserTest, EverySlipOfOneCharacterParsesOrHasAPlace) {
  std::vector<std::string> examples = DocumentedExamples();
  examples.emplace_back(kOtherKinds);
  for (const std::string& example : examples) {
    for (size_t at = 0; at < example.size(); ++at) {
      for (const std::string_view slip : {"", "0", ",", "\n"}) {
        const std::string text = std::string(example).replace(at, 1, slip);
        const absl::StatusOr<Module> module = ParseModule(text, "t.weft");
        ASSERT_TRUE(module.ok() ? !Print(*module).empty()
                                : IsLocated(module.status()))
            << text;
      }
    }
  }
}

TEST(ParserTest, PrecedenceIsThatOfC) {
  EXPECT_EQ(ValueOf("((x - (x - 1)) + (x * 2)) % (-x)"),
            "(x - (x - 1) + x * 2) % -x : i32");
  EXPECT_EQ(ValueOf("c || (c && ((x < 1) == (!c)))"),
            "c || c && x < 1 == !c : bool");
  EXPECT_EQ(ValueOf("(c || c) && c"), "(c || c) && c : bool");
  EXPECT_EQ(ValueOf("x -1"), "x - 1 : i32");
}

TEST(ParserTest, BareNumbersTakeTheirTypeFromTheirPlace) {
  EXPECT_EQ(ValueOf("1"), "1 : index");
  EXPECT_EQ(ValueOf("1 + 2.5"), "1.0 + 2.5 : f32");
  EXPECT_EQ(ValueOf("2 * 3 + x"), "i32(2) * 3 + x : i32");
  EXPECT_EQ(ValueOf("0.1 * d"), "0.1 * d : f64");
  EXPECT_EQ(ValueOf("d + select(c, 1, 0)"),
            "d + select(c, f64(1.0), 0.0) : f64");
  EXPECT_EQ(ValueOf("if c { 1 } else if c { 2 } else { x }"),
            "if c { 1 } else { if c { 2 } else { x } } : i32");
  EXPECT_EQ(ValueOf("v + 1"), "v + broadcast(i8(1), 4) : i8x4");
  EXPECT_EQ(ValueOf("f32x2(0)"), "broadcast(0.0, 2) : f32x2");
  EXPECT_EQ(ValueOf("f64(1.0 / 3.0)"), "f64(1.0) / 3.0 : f64");
  EXPECT_EQ(ValueOf("f32(1 / 2)"), "f32(index(1) / 2) : f32");
  EXPECT_EQ(ValueOf("i32(2.5)"), "i32(f32(2.5)) : i32");
  EXPECT_EQ(ValueOf("sqrt(2)"), "sqrt(2.0) : f32");
  EXPECT_EQ(ValueOf("reduce(k in 0..n, init = 0) { a[k] }"),
            "reduce(k in 0..n, init = i32(0), with = add) { a[k] } : i32");
  EXPECT_THAT(Print(Parsed("kernel @f() -> (u8, f64) { return (1, 2) }")),
              HasSubstr("return (u8(1), f64(2.0))"));
  EXPECT_THAT(Print(Parsed("func @f(t: i8[n]) -> i8[n] { return -t * 2 }")),
              HasSubstr("return mul(neg(t), const i8[] 2)"));
}

TEST(ParserTest, OnlyTheLastItemOfABlockIsItsValue) {
  const Module module = Parsed(InKernel(R"(
    let y = {
      if c { a[0] = 1 }
      { a[0] = 2 }
      if c { x }
      else { 3 };
    })"));
  const auto& block =
      module.entries()[0].function.body().As<Let>().value().As<Block>();
  EXPECT_TRUE(StatementsOf(block.body())[0].Is<If>());
  EXPECT_TRUE(StatementsOf(block.body())[1].Is<Scope>());
  EXPECT_TRUE(block.result().Is<Conditional>());
}

TEST(ParserTest, BracketsAndTrailingOperatorsContinueALine) {
  EXPECT_TRUE(StructuralEqual(
      Parsed(InKernel("a[\n0] = x +  // more\n\n min(x\n, 1)\nwhile c\n{}")),
      Parsed(InKernel("a[0] = x + min(x, 1); while c {}"))));
  EXPECT_THAT(ErrorOf(InKernel("let y = x\n+ 1")),
              HasSubstr("3:1: expected an expression"));
}

TEST(ParserTest, NamesShadowAndKeywordsYieldToThem) {
  EXPECT_EQ(Print(Parsed(R"(
    func @f(view: f32[step], max: f32) {
      let max = max(max, view[0])
      dataflow { let max = max; output shape = max }
      { let view = 1 }
      (max, shape, view)
    })")),
            R"(func @f(`view`: f32[step], max: f32) {
  let max_1 = max(max, `view`[0])
  dataflow {
    let max_2 = max_1
    output `shape` = max_2
  }
  {
    let view_1 = 1
  }
  (max_1, `shape`, `view`)
}
)");
}

TEST(ParserTest, AnOperatorIsPlacedAtItsSymbol) {
  const Module module = Parsed(InKernel("a[0] = x + 10"));
  const auto& store = module.entries()[0].function.body().As<Store>();
  EXPECT_EQ(store.span().Location(), "t.weft:2:1");
  EXPECT_EQ(store.value().span().Location(), "t.weft:2:10");
  EXPECT_EQ(store.value().As<Binary>().rhs().span().Location(), "t.weft:2:12");
}

TEST(ParserTest, AnErrorShowsItsLineAndACaret) {
  EXPECT_EQ(ErrorOf(InKernel("  let `é` = x + 4294967296")),
            "t.weft:2:17: 4294967296 does not fit in i32\n"
            "  let `é` = x + 4294967296\n"
            "                ^");
}

TEST(ParserTest, NamesTheFaultInAStatement) {
  const std::pair<std::string_view, std::string_view> faults[] = {
      {"i8(128)", "2:4: 128 does not fit in i8"},
      {"i8(-129)", "-129 does not fit in i8"},
      {"u64(18446744073709551616)", "does not fit in u64"},
      {"u8(-1)", "-1 does not fit in u8"},
      {"f16(70000)", "does not fit in f16"},
      {"f64(1e999)", "does not fit in f64"},
      {"x + 1.5", "1.5 is no integer, so it cannot be i32"},
      {"0x10", "`0x10` is not a decimal number"},
      {"let total = 1; totl", "unknown variable `totl`; did you mean `total`?"},
      {"{ let t = 1 }; t", "unknown variable `t`"},
      {"flordiv(x, 2)", "did you mean `floordiv`?"},
      {"f(x)", "did you mean `@f`?"},
      {"x(1)", "the variable `x` is not a function"},
      {"@g()", "unknown function `@g`"},
      {"@f(a)", "2:1: @f takes 5 arguments"},
      {"relu(a)", "only a func can call"},
      {"min(x)", "min takes two operands"},
      {"x = 1", "cannot be assigned to"},
      {"let for = 1", "for is a reserved word"},
      {"let é = 1", "goes in backticks"},
      {"let y = 1 let z = 2", "2:11: expected the end of the statement"},
      {"let y = (x + 1", "2:9: this `(` is not closed before a `}`"},
      {"let y = x)", "this `)` closes nothing"},
      {"let y = if c { 1 }", "expected `else`"},
      {"let y = { let z = 1 }", "expected the value of this block"},
      {"assert c, \"oops", "this string is not closed on its line"},
      {R"(assert c, "\q")", "unknown escape"},
      {"for i in 0..n paralel {}", "did you mean `parallel`?"},
      {"output y = 1", "belongs directly in a `dataflow` block"},
      {"with(k = 1, k = 2) {}", "`k` is given twice"},
      {"broadcast(x, 257)", "from 1 to 256 lanes"},
      {"let y: f32x0 = 1", "from 1 to 256 lanes"},
      {"f32x8(v)", "cannot cast 4 lanes to f32x8"},
      {"(x,).65536", "at most 65536 items"},
      {"const i8[2] [1]", "has 1 items, but its dimension is 2"},
      {"const i8[n] [1]", "numbers for dimensions"},
      {"const i8[4611686018427387904, 4] []", "too large"},
      {"$w", "the constant $w is not defined"},
      {"#1", "the label #1 is not defined"},
      {"(#1 = x) + (#1 = x)", "defined twice"},
      {"#1 = let y = 1", "cannot be shared"},
      {"goto ^a", "last statement of a block"},
      {"cfg { ^a: goto ^b }", "has no block ^b"},
      {"cfg { ^a: ^a: }", "already has a block ^a"},
      {"node Nothing()", "unknown registered kind `Nothing`"},
  };
  for (const auto& [statement, message] : faults) {
    EXPECT_THAT(ErrorOf(InKernel(statement)), HasSubstr(std::string(message)))
        << statement;
  }
}

TEST(ParserTest, NamesTheFaultInADeclaration) {
  const std::pair<std::string_view, std::string_view> faults[] = {
      {"let x = 1",
       "1:1: expected `func`, `kernel`, `extern`, `const`, `map` or"},
      {"map @m(i, j) = (i * j)", "1:17: this is not affine"},
      {"set @s(i) = (i + 1)", "a set is a list of comparisons"},
      {"map @m(i)[i] = (i)", "`i` is already a dimension or a symbol"},
      {"func main() {}", "expected a name such as `@main`"},
      {"func @f() {}\nextern @f()",
       "2:8: @f is already defined, at t.weft:1:6"},
      {"func @f(a: f32[n + 1], b: f32[n]) {}", "1:16: `n` is not bound yet"},
      {"func @f() -> f32[n] {}", "unknown variable `n`"},
      {"func @f(a: f32[n], n: index) {}",
       "already has a parameter or a symbol"},
      {"func @f(a: float) {}", "expected a type"},
      {"func @f(a: f32[2]) { matmull(a, a) }", "did you mean `matmul`?"},
      {"func @f(a: f32[2, 3]) { matmul(a, a) }", "t.weft:1:25: "},
      {"const $w: u8[2] = \"AQID\"", "u8[2] takes 2 bytes, but this is 3"},
      {"const $w: u8[2] = \"!\"", "not valid base64"},
  };
  for (const auto& [text, message] : faults) {
    EXPECT_THAT(ErrorOf(text), HasSubstr(std::string(message))) << text;
  }
  std::string dims;
  for (size_t i = 0; i <= kMaxRank; ++i) dims += "1,";
  EXPECT_THAT(ErrorOf("func @f(a: f32[" + dims + "]) {}"),
              HasSubstr("at most 32 dimensions"));
}

// The lines that the errors of `text` name, in the message's order.
std::vector<int> LinesOfErrors(std::string_view text) {
  const std::vector<std::string> parts =
      absl::StrSplit(ErrorOf(text), "t.weft:");
  std::vector<int> lines;
  for (size_t i = 1; i < parts.size(); ++i) {
    if (!parts[i - 1].ends_with(", at ")) lines.push_back(std::stoi(parts[i]));
  }
  return lines;
}

TEST(ParserTest, ListsSeveralErrorsEachWithItsPlace) {
  EXPECT_EQ(ErrorOf(InKernel("let y = z\nx + 1.5")),
            "t.weft:2:9: unknown variable `z`\n"
            "let y = z\n"
            "        ^\n"
            "error: t.weft:3:5: 1.5 is no integer, so it cannot be i32\n"
            "x + 1.5\n"
            "    ^");
  // Faults in tokens and signatures are found first, and the first one leads.
  EXPECT_THAT(LinesOfErrors(R"(kernel @f(a: mut i32[n], x: i32) {
      let y = totl
      for i in 0..n {
        a[i] = (x + 1
        a[i] = x + 2.5
        a[i] = 0x10
      }
      let b = { let t = u
        let s = v
        1 }
      cfg { ^a: a[0] = p
            a[0] = q }
      assert x > 0, "oops
    }
    kernel @g(x: float) {}
    fun @h() {}
    func @k(a: f32[2]) { matmull(a, a) })"),
              ElementsAre(6, 2, 4, 5, 8, 9, 11, 12, 13, 15, 16, 17));
}

TEST(ParserTest, OneFaultGivesOneError) {
  for (const std::string_view body : {
           "let y = oops\nlet z = y + 1\na[z] = y",
           "let x = f64(oops)\nx + 1.5",
           "lett x = d\nx + 1.5",
           "let g = func(t: float) {}\ng(1)",
           "oops\noops + 1",
           "alloc t: i32[oops]\nt[0] = 1\nfree t",
           "for i in 0..oops\n{\na[i] = 1\n}",
           "for i = oops; i < n; i + 1 {\na[i] = 1\n}",
           "if oops {\n}\nelse {\n}",
           "let y = {\nlet t = oops; t\n}\ny + 1",
           "let y = min(x,\nx\nlet z = y",
           "let y = min x,\nx)\nlet z = y",
           "let y = x +\nlet z = 1\nz + y",
           "assert (c ||\n\"oops)\nx",
           "# it's a (comment\nx",
           "let y = (#1 = oops)\n#1",
           "cfg {\n^a: oops; ^b: return\n^c: goto ^b\n}",
           "if c\na[0] = 1\n}",
           "if c {\na[0] = 1",
       }) {
    EXPECT_THAT(LinesOfErrors(InKernel(body)), SizeIs(1))
        << ErrorOf(InKernel(body));
  }
  for (const std::string_view text : {
           "func @g() { @f(1) }\nfunc @f(a: float) {}",
           "func f() {}\nfunc @g() { @f() }",
           "func @f(a: f32[2) {\nrelu(a)\n}\nfunc @g() { @f() }",
           "func @f() {}\nfunc @f(a: i32) {}\nfunc @g() { @f(1) }",
           "const $w: u8[2] = \"!\"\nfunc @g() { $w }",
           "func @f()\n-> i32 {\nreturn 1\n}",
           "some words\nand more of them\nand yet more",
       }) {
    EXPECT_THAT(LinesOfErrors(text), SizeIs(1)) << ErrorOf(text);
  }
}

TEST(ParserTest, ListsAtMostTwentyErrors) {
  for (const std::string_view fault : {"x + 1.5\n", "0x1\n", "(x\n"}) {
    std::string body;
    for (int i = 0; i < 20; ++i) body += fault;
    EXPECT_THAT(LinesOfErrors(InKernel(body)), SizeIs(20));
    EXPECT_THAT(ErrorOf(InKernel(body)), EndsWith("^"));
    EXPECT_THAT(LinesOfErrors(InKernel(body + body)), SizeIs(20));
    EXPECT_THAT(ErrorOf(InKernel(body + body)),
                EndsWith("there are more errors than these 20"));
  }
}

TEST(ParserTest, ManyNamesAreHiddenAndComeBack) {
  // So many names share buckets, and make the tables grow.
  std::string outer;
  std::string inner;
  std::string uses;
  for (int i = 0; i < 3000; ++i) {
    absl::StrAppend(&outer, "let v", i, " = x; let v_", i, " = x\n");
    absl::StrAppend(&inner, "let v", i, " = d; let w", i, " = v", i,
                    " + 0.5\n");
    absl::StrAppend(&uses, "a[0] = v", i, "\n");
  }
  const std::string body = absl::StrCat(outer, "{", inner, "}\n", uses);
  const Module module = Parsed(InKernel(body));
  ExpectRoundTrip(module);
  const List<Stmt> stmts = StatementsOf(module.entries()[0].function.body());
  for (size_t i = 0; i < 3000; ++i) {
    ASSERT_TRUE(stmts[6001 + i].As<Store>().value() ==
                stmts[2 * i].As<Let>().var());
  }
  EXPECT_THAT(ErrorOf(InKernel(body + "w7")), HasSubstr("unknown variable"));
}

TEST(ParserTest, LineEndsMarksAndTabsChangeNothing) {
  const std::string good = "// café\n" + InKernel(" assert c, \"né\" // é");
  const std::string bad = "// café\n" + InKernel(" let y = z");
  using Variant = std::string (*)(const std::string&);
  const Variant variants[] = {
      [](const std::string& s) {
        return absl::StrReplaceAll(s, {{"\n", "\r\n"}});
      },
      [](const std::string& s) {
        return absl::StrReplaceAll(s, {{"\n", "\r"}});
      },
      [](const std::string& s) {
        return absl::StrReplaceAll(s, {{" ", "\t"}});
      },
      [](const std::string& s) { return "\xEF\xBB\xBF" + s; },
      [](const std::string& s) { return s.substr(0, s.size() - 1); },
  };
  for (const Variant variant : variants) {
    EXPECT_TRUE(StructuralEqual(Parsed(variant(good)), Parsed(good)));
    EXPECT_THAT(ErrorOf(variant(bad)), StartsWith("t.weft:3:10: unknown"));
  }
  EXPECT_THAT(ErrorOf("\xEF\xBB\xBFoops"), StartsWith("t.weft:1:1: "));
  EXPECT_EQ(Parsed("// Nothing.").size(), 0);
}

TEST(ParserTest, SaysWhatAFileIsIfItIsNotWeftText) {
  using std::string_view_literals::operator""sv;
  EXPECT_THAT(ErrorOf("\xFF\xFEk\0e\0"sv), HasSubstr("UTF-16"));
  EXPECT_THAT(ErrorOf("\0k\0e\0r\0n"sv), HasSubstr("UTF-16"));
  EXPECT_EQ(ErrorOf("\x08\x07\x12\x00pytorch"sv),
            "t.weft: this is binary data, not Weft text");
  EXPECT_THAT(ErrorOf("// caf\xE9 noir\n"),
              StartsWith("t.weft:1:7: invalid UTF-8"));
  EXPECT_THAT(
      ErrorOf("version https://git-lfs.github.com/spec/v1\noid sha256:0\n"),
      HasSubstr("Git LFS pointer"));
  for (const std::string_view cut :
       {"func @f(a: f3", "func @f()", "func @f() {\n let x =", "// caf\xC3",
        "const $w: u8[3] = \"AQ", "func @"}) {
    EXPECT_THAT(ErrorOf(cut), HasSubstr("truncated")) << cut;
  }
}

}  // namespace
}  // namespace weft
