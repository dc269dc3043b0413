#include "python/native/builder_rewriter.h"

#include <deque>

#include "ir/subtype.h"
#include "ir/type_inference.h"
#include "ir/walk.h"

namespace weft::python {
namespace {

class BuilderRewriter final : public Rewriter {
 public:
  BuilderRewriter(BlockBuilder& builder, const GraphSurvey& survey)
      : builder_(builder), survey_(survey) {}

  const PassContext& context() const override { return context_; }
  Facts& facts() override { return facts_; }
  bool learns_facts() const override { return false; }
  const Node& parent() const override { return no_parent_; }

  const Expr& ValueOf(const Expr& expr) const override {
    Expr value = builder_.Lookup(expr);
    return SameType(value.type(), expr.type()) && !HasImpureCall(value)
               ? values_.emplace_back(std::move(value))
               : expr;
  }

  bool HasOneUse(const Expr& expr) override {
    const auto uses = survey_.uses.find(expr);
    return !expr.Is<Var>() || (uses != survey_.uses.end() && uses->second == 1);
  }

  bool IsConstant(const Expr& expr) const override {
    return survey_.constants.Contains(expr);
  }
  bool MayCall(const Expr& expr) override { return Contains<Call>(expr); }
  bool CanDrop(const Expr& expr) override { return expr.children().empty(); }
  void NameRule(std::string_view /*rule*/) override {}

 private:
  BlockBuilder& builder_;
  const GraphSurvey& survey_;
  const PassContext context_;
  Facts facts_{IndexData::kIsExact};
  const Node no_parent_;
  // Keeps what `ValueOf` refers to.
  mutable std::deque<Expr> values_;
};

}  // namespace

GraphSurvey::GraphSurvey(const Module& module) {
  for (const auto& [name, function] : module.entries()) {
    if (function.is_kernel()) continue;
    Walk(function, [&](const Node& node) {
      if (node.Is<Var>()) ++uses[node.As<Var>()];
      if (node.Is<Let>()) constants.Learn(node.As<Let>());
    });
  }
}

std::optional<Captures> MatchInBuilder(const GraphPattern& pattern,
                                       const Expr& expr, BlockBuilder& builder,
                                       const GraphSurvey& survey) {
  BuilderRewriter rewriter(builder, survey);
  return pattern.Match(expr, rewriter);
}

}  // namespace weft::python
