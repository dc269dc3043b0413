#include "transforms/rewrite/greedy.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "analysis/learn.h"
#include "analysis/uses.h"
#include "ir/algebra/polynomial.h"
#include "ir/mutator.h"
#include "ir/stack.h"
#include "ir/subtype.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "runtime/tensor.h"
#include "transforms/graph/dead_code.h"
#include "transforms/rewrite/block_arguments.h"
#include "transforms/rewrite/fold.h"
#include "transforms/rewrite/known_values.h"
#include "transforms/rewrite/rewrite_with_facts.h"
#include "transforms/rewrite/survey.h"

namespace weft {
namespace {

// Whether the type of `call` may mention the `index` values that it is passed.
bool IsDependent(const Call& call) {
  const auto* signature = call.callee().type().TryAs<FunctionType>();
  return signature == nullptr ||
         Any(*signature, [](const Var& /*symbol*/) { return true; });
}

bool IsAlias(const Expr& var, const Expr& value) {
  return (value.Is<Var>() || value.Is<Constant>() || AsConstant(value)) &&
         SameType(var.type(), value.type());
}

bool DefinesBuffer(const Node& node) {
  return node.Is<Alloc>() || node.Is<Realize>() || node.Is<View>();
}

// The verifier refuses a negative or a huge size even in code that never runs.
bool HasValidSize(const TensorType& type) {
  std::vector<int64_t> least;
  for (const Expr& dim : type.dims()) least.push_back(AsInt(dim).value_or(0));
  return std::ranges::all_of(least, [](int64_t dim) { return dim >= 0; }) &&
         CheckedByteSize(type.dtype(), least).ok();
}

}  // namespace

class GreedyRewrite::Driver final : public Mutator<Driver>, public Rewriter {
 public:
  Driver(const GreedyRewrite& rewrite, Facts& facts, const PassContext& context)
      : rewrite_(rewrite),
        facts_(facts),
        context_(context),
        applied_(rewrite.patterns_.size()) {}

  absl::Status Run(Node& root) {
    // Real code needs two or three sweeps. The fuel bounds the rest.
    for (bool is_first = true;; is_first = false) {
      refuels_ = is_first;
      Sweep(root);
      WEFT_RETURN_IF_ERROR(status_);
      const bool may_have_dead = has_changed_ || values_.used() < survey_.lets;
      if (survey_.lets > 0 && may_have_dead) {
        Function function = std::move(root).As<Function>();
        // That may empty a region, or leave a value with one use.
        looks_back_ |= RemoveDeadBindings(function) &&
                       (survey_.has_regions || awaits_uses_);
        root = std::move(function);
      }
      if (!looks_back_) break;
    }
    return absl::OkStatus();
  }

  Node Visit(Node node) {
    Refuel(1);
    if (IsLeftAsWritten(node)) {
      const bool is_buffer =
          is_function_ && node.Is<TensorType>() && DefinesBuffer(*parent_);
      return is_buffer ? VisitBufferType(node.As<TensorType>())
                       : std::move(node);
    }
    if (node.Is<Var>()) {
      if (const Expr* const value = AliasedBy(node.As<Var>())) {
        node = *value;
        has_changed_ = true;
      }
    } else if (node.children().empty()) {
      return node;
    } else if (IsOperator(node) && HasFinalOperands(node)) {
      Refuel(std::ssize(node.children()));
    } else if (node.Is<Binary>() && node.unique()) {
      VisitSpine(node);
    } else {
      VisitChildren(node);
    }
    const bool was_sequence = node.Is<Seq>();
    Settle(node);
    if (!was_sequence && node.Is<Stmt>()) {
      for (const Stmt& stmt : StatementsOf(node.As<Stmt>())) Learn(stmt);
    }
    return node;
  }

  const PassContext& context() const override { return context_; }
  Facts& facts() override { return facts_; }
  bool learns_facts() const override { return rewrite_.options_.learn_facts; }
  const Node& parent() const override { return *parent_; }

  const Expr& ValueOf(const Expr& expr) const override {
    const Expr* const value = expr.Is<Var>() ? values_.Find(expr) : nullptr;
    return value != nullptr && SameType(expr.type(), value->type()) ? *value
                                                                    : expr;
  }
  bool HasOneUse(const Expr& expr) override {
    if (!expr.Is<Var>() || (counts_uses_ && uses_.Of(expr) <= 1)) return true;
    awaits_uses_ = true;
    looks_back_ |= !counts_uses_;
    return false;
  }
  bool IsConstant(const Expr& expr) const override {
    return constants_.Contains(expr);
  }
  bool MayCall(const Expr& expr) override {
    return survey_.has_calls && facts_.Summarize(expr).may_call;
  }
  bool CanDrop(const Expr& expr) override {
    return (!survey_.has_calls && !survey_.has_checks) ||
           !facts_.HasEffects(expr);
  }
  void NameRule(std::string_view rule) override { rule_ = rule; }

 private:
  void Sweep(Node& root) {
    if (root.Is<Function>()) Prepare(root.As<Function>());
    looks_back_ = awaits_uses_ = has_changed_ = false;
    values_ = KnownValues(survey_.lets);
    constants_ = {};
    const Facts::Scope scope(facts_);
    Apply(root);
  }

  void Prepare(const Function& function) {
    survey_ = SurveyOf(function);
    is_function_ = true;
    level_ = function.level();
    may_repeat_ = level_ == Level::kKernel || !ReusesMemory(function);
    // Few patterns for kernels ask, so those pay with one more sweep.
    counts_uses_ |= level_ == Level::kGraph || awaits_uses_;
    if (counts_uses_) uses_ = UseCounts(function);
  }

  bool IsLeftAsWritten(const Node& node) const {
    if (node.Is<Type>() || node.Is<Shape>() || node.Is<Attributes>()) {
      return true;
    }
    if (!parent_->Is<Call>() || !node.Is<Expr>()) return false;
    const Type& type = node.As<Expr>().type();
    return (type.IsScalar(DType::kIndex) ||
            (type.Is<ShapeType>() && !parent_->As<Call>().callee().Is<Op>())) &&
           IsDependent(parent_->As<Call>());
  }

  void Refuel(int64_t nodes) {
    if (refuels_) fuel_ += nodes * rewrite_.options_.fuel_per_node;
  }

  // What `var`, which is used here, only renames. Otherwise null.
  const Expr* AliasedBy(const Var& var) {
    const Expr* const value = values_.Use(var);
    return value != nullptr && IsAlias(var, *value) ? value : nullptr;
  }

  // Whether the operands are leaves that a visit would leave as they are.
  bool HasFinalOperands(const Node& node) {
    const bool keeps_vars =
        rewrite_.by_root_[static_cast<size_t>(Kind::kVar)].empty();
    return std::ranges::all_of(node.children(), [&](const Node& operand) {
      return operand.Is<Var>()
                 ? keeps_vars && AliasedBy(operand.As<Var>()) == nullptr
                 : operand.children().empty();
    });
  }

  void VisitChildren(Node& node) {
    const Node* const outer = std::exchange(parent_, &node);
    if (node.Is<Let>()) {
      MutateSlot(node, Let::value_slot);
    } else {
      const KnownValues::Inside inside(values_, node, *outer);
      if (node.Is<Cfg>()) {
        BlockArguments arguments(node.As<Cfg>());
        BlockArguments* const around = std::exchange(arguments_, &arguments);
        VisitSlots(node);
        arguments_ = around;
      } else if (node.Is<BasicBlock>() && outer->Is<Cfg>()) {
        VisitBlock(node);
      } else {
        VisitSlots(node);
      }
    }
    parent_ = outer;
  }

  void VisitSlots(Node& node) {
    if (learns_facts() && HasScopedFacts(node)) {
      MutateSlotsWithFacts(*this, node, facts_);
    } else {
      EditChildren(node);
    }
  }

  void VisitBlock(Node& block) {
    for (const Let& known : arguments_->KnownIn(block.As<BasicBlock>())) {
      values_.Learn(known, level_);
    }
    VisitSlots(block);
    arguments_->Leave(block.As<BasicBlock>());
  }

  // The mutator then gives the uses of the buffer a variable of the new type.
  Type VisitBufferType(const TensorType& type) {
    // A call was checked against the dimensions as polynomials.
    const bool is_passed =
        survey_.passed_buffers.contains(parent_->children().back());
    const bool looked_back = looks_back_;
    const int64_t fuel = fuel_;
    const Node* const outer = std::exchange(parent_, &type);
    TensorType result = type;
    for (size_t i = 0; i < type.rank(); ++i) {
      const Expr dim = Mutate(type.dims()[i]);
      if (IsDimension(dim) &&
          (!is_passed || SameDimension(dim, type.dims()[i]))) {
        result.set_child(TensorType::dims_slot + i, dim);
      }
    }
    parent_ = outer;
    if (result != type && HasValidSize(result)) return result;
    // Rewrites that are not kept must not ask for another sweep.
    looks_back_ = looked_back;
    fuel_ = std::max(fuel_, fuel);
    return type;
  }

  // `a + b + c ...` is as deep as it is long. Following its left operands in a
  // loop spares it a stack of many times its own size.
  void VisitSpine(Node& node) {
    const Node* const outer = parent_;
    const size_t top = spine_.size();
    while (node.Is<Binary>() && node.unique()) {
      Node lhs = node.take_child(Binary::lhs_slot);
      spine_.push_back(std::exchange(node, std::move(lhs)));
    }
    for (bool is_bottom = true; spine_.size() > top; is_bottom = false) {
      Node above = std::move(spine_.back());
      spine_.pop_back();
      parent_ = &above;
      if (is_bottom) {
        node = Mutate(std::move(node).As<Expr>());
      } else {
        Refuel(1);
        Settle(node);
      }
      above.set_child(Binary::lhs_slot, std::move(node));
      if (!AsConstant(above.As<Binary>().rhs())) {
        MutateSlot(above, Binary::rhs_slot);
      }
      node = std::move(above);
    }
    parent_ = outer;
  }

  void Learn(const Node& stmt) {
    if (learns_facts()) LearnFromStatement(facts_, stmt);
    const auto* let = stmt.TryAs<Let>();
    if (let == nullptr || !KeepsDefinitions(*parent_)) return;
    if (level_ == Level::kGraph) constants_.Learn(*let);
    if (!may_repeat_) return;
    values_.Learn(*let, level_);
    if (counts_uses_ && let->value().Is<Var>()) {
      uses_.Forward(let->var(), let->value());
    }
  }

  // Rewrites `node`, whose children are final, until no pattern fits it.
  void Settle(Node& node) {
    const Pattern* normalized_by = nullptr;
    while (Node replacement = RewriteOnce(node, normalized_by)) {
      if (replacement.unique() && !replacement.span().known()) {
        replacement.set_span(node.span());
      }
      has_changed_ = true;
      // Only a sweep that changes nothing shows that a function is final.
      looks_back_ |= is_function_ && learns_facts();
      if (normalized_by == nullptr) SettleNewChildren(replacement);
      node = std::move(replacement);
    }
  }

  // While the node that it replaces lives, what `made` owns alone is new.
  void SettleNewChildren(Node& made) {
    if (!made.Is<Expr>() || made.Is<Block>() || made.Is<Reduce>() ||
        made.Is<Function>()) {
      // What statements define must be learnt in order.
      looks_back_ = true;
      return;
    }

    if (!made.unique()) return;
    const Node* const outer = std::exchange(parent_, &made);
    for (size_t i = 0; i < made.children().size(); ++i) {
      const Node& child = made.children()[i];
      if (!child || child.children().empty() || !child.unique() ||
          IsLeftAsWritten(child)) {
        continue;
      }
      Node fresh = made.take_child(i);
      if (!fresh.span().known()) fresh.set_span(made.span());
      WithStack([&] {
        SettleNewChildren(fresh);
        Settle(fresh);
      });
      made.set_child(i, std::move(fresh));
    }
    parent_ = outer;
  }

  // Skips the pattern `normalized_by`, and sets that for the next call.
  Node RewriteOnce(const Node& node, const Pattern*& normalized_by) {
    const Pattern* const skipped = std::exchange(normalized_by, nullptr);
    if (!status_.ok()) return {};
    if (IsOperator(node)) {
      if (Expr folded = Fold(node.As<Expr>())) return folded;
    }
    for (const size_t at :
         rewrite_.by_root_[static_cast<size_t>(node.kind())]) {
      const Pattern& pattern = rewrite_.patterns_[at];
      if (&pattern == skipped) continue;
      rule_ = {};
      Node result = pattern.rewrite(node, *this);
      if (!result || result == node || !Fits(result, node)) continue;
      ++applied_[at];
      if (--fuel_ < 0) return RunOutOfFuel(node);
      if (context_.on_rewrite && !context_.on_rewrite(pattern.name, rule_)) {
        continue;
      }
      if (pattern.normalizes) normalized_by = &pattern;
      return result;
    }
    return {};
  }

  static bool Fits(const Node& result, const Node& node) {
    return result.info().category == node.info().category &&
           (!node.Is<Expr>() ||
            SameType(result.As<Expr>().type(), node.As<Expr>().type()));
  }

  Node RunOutOfFuel(const Node& node) {
    const auto most = std::ranges::max_element(applied_);
    status_ = ErrorAt(node.span(), "rewriting does not end: the pattern `",
                      rewrite_.patterns_[most - applied_.begin()].name,
                      "` was applied ", *most, " times");
    return {};
  }

  const GreedyRewrite& rewrite_;
  Facts& facts_;
  const PassContext& context_;
  const Node no_parent_;
  const Node* parent_ = &no_parent_;
  std::vector<Node> spine_;

  Level level_ = Level::kKernel;
  Survey survey_;
  bool is_function_ = false;
  bool counts_uses_ = false;
  bool awaits_uses_ = false;
  bool may_repeat_ = true;
  UseCounts uses_;
  KnownValues values_;
  ConstantValues constants_;
  // Of the innermost `cfg`.
  BlockArguments* arguments_ = nullptr;

  bool has_changed_ = false;
  bool looks_back_ = false;
  bool refuels_ = true;
  // Enough for small code whose rewrites are long chains.
  int64_t fuel_ = 1024;
  std::vector<int64_t> applied_;
  std::string_view rule_;
  absl::Status status_;
};

GreedyRewrite::GreedyRewrite(Patterns patterns, GreedyOptions options)
    : options_(options) {
  std::vector<std::pair<int, size_t>> order;
  for (const Pattern& pattern : patterns) {
    order.emplace_back(-pattern.benefit, order.size());
  }
  std::ranges::sort(order);
  for (const auto& [loss, at] : order) {
    for (const Kind root : patterns[at].roots) {
      by_root_[static_cast<size_t>(root)].push_back(patterns_.size());
    }
    patterns_.push_back(std::move(patterns[at]));
  }
}

absl::StatusOr<Function> GreedyRewrite::operator()(
    Function function, const PassContext& context) const {
  Facts facts(IndexData::kIsExact);
  WEFT_ASSIGN_OR_RETURN(Node result,
                        (*this)(std::move(function), facts, context));
  return std::move(result).As<Function>();
}

absl::StatusOr<Node> GreedyRewrite::operator()(
    Node code, Facts& facts, const PassContext& context) const {
  WEFT_RETURN_IF_ERROR(Driver(*this, facts, context).Run(code));
  return code;
}

}  // namespace weft
