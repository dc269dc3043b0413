// One case for each slot of each kind, generated from the kind table. A new
// kind fails here until the sample below has an instance that fills all its
// slots.

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "ir/mutator.h"
#include "ir/rewrite.h"
#include "ir/structural.h"
#include "ir/test_support.h"
#include "ir/visitor.h"

namespace weft {
namespace {

constexpr std::string_view kSample = R"(
func @graph(x: f32[n, 2], s: shape[n, 2], any: f32[..s], pair: (f32, i32),
            f: func(y: f32[k]) -> f32[k]) -> object with(note = 1) {
  match_cast y: f32[p, q] = any
  dataflow { output t = transpose(x, order = [1, 0]) }
  let go = func self(k: index) -> index { return if k == 0 { 0 } else { self(k - 1) } }
  return (t, pair.0, [n, 1], f32[n], { let z = n; z })
}
kernel @loops(a: mut i32[n], ok: bool) -> i32 {
  assert ok && !ok, "never"
  alloc t: i32[8] if ok using "pool"
  realize w: i32[2] at [1]
  view v: i32[2] = a at 1
  prefetch a[0]
  for i in 0..n step 2 { a[checked(i, n where ok) where ok] = a[i where ok] }
  for i = 1; i < n; i * 2 { i32(i) }
  if ok { a[0] = select(ok, 1, 2) } else { a[0] = 2 }
  { a[ramp(0, 1, 2)] = shuffle([0, 1], broadcast(a[0], 2)) }
  with(produce = a) { a[0] = reduce(i in 0..n where i > 1, init = 0) { a[i] } }
  free t
  cfg {
    ^entry: goto ^head(0)
    ^head(i: i32): branch ok, ^head(i), ^exit
    ^exit: return 1
  }
})";

const std::vector<Node>& SampleNodes() {
  static const auto* const nodes = [] {
    auto* all = new std::vector<Node>;
    const Module module = ParseOrDie(kSample);
    for (const Module::Entry& entry : module.entries()) {
      Walk(entry.function, [&](const Node& node) { all->push_back(node); });
    }
    return all;
  }();
  return *nodes;
}

// Like `node`, but equal to nothing else in the sample.
Node Variant(const Node& node, int salt) {
  if (const auto* var = node.TryAs<Var>()) {
    return Var("variant", var->type(),
               static_cast<VarKind>((var->tag() + salt) % 3));
  }
  if (node.Is<Type>()) return TensorType::Static(DType::kF16, {salt});
  Node variant = node.WithChildren(node.children());
  variant.set_tag(node.tag() +
                  (salt * (node.Is<Expr>() && !node.Is<Cast>() ? 1 : 2)));
  return variant;
}

struct SlotCase {
  Kind kind;
  size_t slot;

  const Slot& info() const { return InfoOf(kind).slots[slot]; }
};

std::vector<SlotCase> AllSlots() {
  std::vector<SlotCase> cases;
  for (auto k = 0; k < static_cast<int>(Kind::kFirstRegistered); ++k) {
    const auto kind = static_cast<Kind>(k);
    for (size_t slot = 0; slot < InfoOf(kind).slots.size(); ++slot) {
      cases.push_back({kind, slot});
    }
  }
  return cases;
}

class SlotTest : public testing::TestWithParam<SlotCase> {
 protected:
  void SetUp() override {
    for (const Node& node : SampleNodes()) {
      if (node.kind() != GetParam().kind) continue;
      for (index = 0; index < node.children().size(); ++index) {
        const Node& child = node.children()[index];
        if (!child || &node.slot_of(index) != &GetParam().info()) continue;
        sample = node;
        const Node model = child.Is<Seq>() ? Evaluate(Index(0)) : child;
        marker = Variant(model, 1);
        replacement = Variant(model, 2);
        return;
      }
    }
    FAIL() << "the sample never fills this slot";
  }

  Node With(const Node& child) const {
    Node node = sample;
    node.set_child(index, child);
    return node;
  }

  Node sample;
  size_t index = 0;
  Node marker;
  Node replacement;
};

TEST_P(SlotTest, IsReplacedAlone) {
  for (const bool shared : {false, true}) {
    Node node = With(marker);
    const Node other_owner = shared ? node : Node();
    const void* const address = node.address();
    const auto define = [&](const Definition& definition) {
      return definition == marker ? replacement.As<Var>() : definition.var();
    };
    const auto use = [&](const Node& n) {
      return n == marker ? replacement : Node();
    };
    EXPECT_TRUE(GetParam().info().role == Role::kDefinition
                    ? RewriteInPlace(node, define)
                    : RewriteInPlace(node, Before{use}));
    EXPECT_EQ(node.address() == address, !shared);
    EXPECT_EQ(node.kind(), sample.kind());
    EXPECT_EQ(node.tag(), sample.tag());
    EXPECT_EQ(node.span(), sample.span());
    EXPECT_EQ(node.children(), With(replacement).children());
    if (shared) EXPECT_EQ(other_owner.children(), With(marker).children());
  }
}

struct Finder : Visitor<Finder> {
  void Visit(const Node& node) {
    uses += node == wanted ? 1 : 0;
    TraverseChildren(node);
  }
  void VisitDefinition(const Var& var) { definitions += var == wanted ? 1 : 0; }

  Node wanted;
  int uses = 0;
  int definitions = 0;
};

TEST_P(SlotTest, IsReachedInItsRole) {
  const Node node = With(marker);
  const bool defines = GetParam().info().role == Role::kDefinition;
  EXPECT_EQ(Any(node, [&](const Node& n) { return n == marker; }), !defines);
  EXPECT_EQ(Any(node, [&](const Definition& d) { return d == marker; }),
            defines);
  Finder finder;
  finder.wanted = marker;
  finder.Traverse(node);
  EXPECT_EQ(finder.uses, defines ? 0 : 1);
  EXPECT_EQ(finder.definitions, defines ? 1 : 0);
}

TEST_P(SlotTest, CountsInEqualityAndHashing) {
  EXPECT_TRUE(StructuralEqual(With(marker), With(marker)));
  EXPECT_EQ(StructuralHash(With(marker)), StructuralHash(With(marker)));
  EXPECT_FALSE(StructuralEqual(With(marker), With(replacement)));
  EXPECT_NE(StructuralHash(With(marker)), StructuralHash(With(replacement)));
}

INSTANTIATE_TEST_SUITE_P(Kinds, SlotTest, testing::ValuesIn(AllSlots()),
                         [](const testing::TestParamInfo<SlotCase>& test) {
                           return absl::StrCat(InfoOf(test.param.kind).name,
                                               "_", test.param.info().name);
                         });

}  // namespace
}  // namespace weft
