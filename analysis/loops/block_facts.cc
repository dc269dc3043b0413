#include "analysis/loops/block_facts.h"

#include <algorithm>
#include <array>
#include <utility>

#include "analysis/learn.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/stack.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft {
namespace {

// These keep the work linear in the size of the graph.
constexpr int kMaxRounds = 16;
constexpr size_t kMaxGuesses = 16;
constexpr size_t kMaxEdgesAsked = 4;
constexpr int kMaxPartsFollowed = 32;
// A greater number is not taken for a size.
constexpr int64_t kLargestSize = int64_t{1} << 40;

// Whether `expr` is small, and may be evaluated wherever its variables exist.
bool IsArithmetic(const Expr& expr) {
  return IsStable(expr) && !Any(expr, [](const Node& node) {
           return !node.Is<Var>() && !node.Is<IntConst>() &&
                  !node.Is<Binary>() && !node.Is<Unary>() && !node.Is<Cast>();
         });
}

bool IsSize(const Expr& expr, const Facts& facts) {
  const int64_t number = AsInt(expr).value_or(0);
  return number >= -kLargestSize && number <= kLargestSize &&
         IsArithmetic(expr) && !facts.IsData(expr);
}

Compare Negated(const Compare& compare) {
  using enum CompareOp;
  constexpr std::array kOpposites = {kNe, kEq, kGe, kGt, kLe, kLt};
  return {kOpposites[compare.tag()], compare.lhs(), compare.rhs()};
}

// The value of a parameter, if one expression gives it. Otherwise null. That
// includes `branch a, ^join(b), ^join(false)`, which is how `a && b` is
// lowered.
Expr ValueOfParameter(const BlockTree::Block& block, size_t param) {
  const std::vector<BlockEdge>& entries = block.entries;
  if (block.has_one_edge()) return entries[0].jump.args()[param];
  if (entries.size() != 2 || entries[0].from != entries[1].from ||
      !block.back_edges.empty()) {
    return {};
  }
  const Expr& if_true = entries[0].jump.args()[param];
  const Expr& if_false = entries[1].jump.args()[param];
  if (!if_true.type().IsScalar(DType::kBool)) return {};
  if (AsInt(if_false) == 0) return And(entries[0].condition, if_true);
  return AsInt(if_true) == 1 ? Or(entries[0].condition, if_false) : Expr();
}

List<BlockEdge> FirstFew(List<BlockEdge> edges) {
  return edges.subspan(0, kMaxEdgesAsked);
}

// Whether `value` has a product or a huge number, also behind its variables.
bool Multiplies(const Expr& value, const absl::flat_hash_map<Expr, Expr>& lets,
                int depth = 4) {
  return Any(value, [&](const Expr& part) {
    const int64_t number = AsInt(part).value_or(0);
    const auto let = lets.find(part);
    return part.Is<Mul>() || number > INT32_MAX || number < INT32_MIN ||
           (let != lets.end() &&
            (depth == 0 || Multiplies(let->second, lets, depth - 1)));
  });
}

}  // namespace

Expr BlockFacts::Bound::On(const Expr& value) const {
  return Compare(is_strict ? CompareOp::kLt : CompareOp::kLe,
                 is_upper ? value : limit, is_upper ? limit : value);
}

BlockFacts::BlockFacts(const Cfg& cfg, const BlockTree& tree, Facts& facts)
    : cfg_(cfg), tree_(tree), facts_(facts) {
  const int count = static_cast<int>(cfg.blocks().size());
  for (int at = 0; at < count; ++at) {
    const BasicBlock& block = cfg.blocks()[at];
    for (size_t i = 0; i < block.params().size(); ++i) {
      homes_[block.params()[i]] = at;
      if (Expr value = ValueOfParameter(tree[at], i)) {
        values_[block.params()[i]] = std::move(value);
      }
    }
    for (const Stmt& stmt : StatementsOf(block.body())) {
      if (const auto* let = stmt.TryAs<Let>()) {
        homes_[let->var()] = at;
        values_[let->var()] = let->value();
      }
    }
  }
  for (int at = 0; at < count; ++at) {
    if (!tree[at].entries.empty() && !tree[at].has_one_edge()) Guess(at);
  }
  for (int round = 0; round < kMaxRounds && !params_.empty(); ++round) {
    std::vector<bool> is_entered(count);
    if (Check(0, is_entered)) return;
  }
  params_.clear();
}

void BlockFacts::Guess(int block) {
  const List<Var> params = cfg_.blocks()[block].params();
  const std::vector<Expr> compared = ComparedNear(block);
  for (size_t i = 0; i < params.size(); ++i) {
    const Type& type = params[i].type();
    if (!IsSmallInteger(type) || type.dtype() == DType::kBool) continue;
    Parameter& param = params_[params[i]];
    param.is_counter = type.dtype() == DType::kIndex;
    // What counts is bounded by its start on one side, and a test on the other.
    const int64_t step = StepOf(block, i).value_or(0);
    const auto guess = [&](const Expr& limit, bool is_start) {
      if (limit.type() != type || !IsFixedIn(limit, block)) return;
      for (const bool is_upper : {false, true}) {
        const auto is_same = [&](const Bound& bound) {
          return bound.is_upper == is_upper &&
                 StructuralEqual(bound.limit, limit);
        };
        if ((step == 0 || (is_upper == (step < 0)) == is_start) &&
            param.bounds.size() < kMaxGuesses &&
            std::ranges::none_of(param.bounds, is_same)) {
          param.bounds.push_back({limit, is_upper, /*is_strict=*/true});
        }
      }
    };
    guess(Number(type, 0), /*is_start=*/step > 0);
    for (const BlockEdge& edge : FirstFew(tree_[block].entries)) {
      guess(edge.jump.args()[i], /*is_start=*/true);
    }
    for (const Expr& limit : compared) guess(limit, /*is_start=*/false);
  }
}

// The operands of the comparisons that end `block`, the blocks that jump to it,
// and their parents.
std::vector<Expr> BlockFacts::ComparedNear(int block) const {
  std::vector<Expr> operands;
  const auto ask = [&](int at) {
    for (const BlockEdge& edge : tree_[at].exits) {
      for (const Compare& each : ComparisonsIn(edge.condition, edge.holds)) {
        operands.insert(operands.end(), {each.lhs(), each.rhs()});
      }
    }
  };
  ask(block);
  for (const auto* edges : {&tree_[block].back_edges, &tree_[block].entries}) {
    for (const BlockEdge& edge : FirstFew(*edges)) {
      ask(edge.from);
      ask(tree_.dominance().ImmediateDominator(edge.from));
    }
  }
  return operands;
}

// Whether `limit` has the same value at each jump to `block` as inside it.
bool BlockFacts::IsFixedIn(const Expr& limit, int block) const {
  return IsArithmetic(limit) && !Any(limit, [&](const Var& var) {
           const auto home = homes_.find(var);
           return home != homes_.end() &&
                  (home->second == block ||
                   !tree_.dominance().Dominates(home->second, block));
         });
}

// Checks the jumps under `block`, and says whether all that was assumed stands.
bool BlockFacts::Check(int block, std::vector<bool>& is_entered) {
  const Facts::Scope scope(facts_);
  Enter(block);
  is_entered[block] = true;
  for (const Stmt& stmt : StatementsOf(cfg_.blocks()[block].body())) {
    LearnFromStatement(facts_, stmt);
  }
  bool stands = true;
  for (const BlockEdge& edge : tree_[block].exits) {
    if (Weaken(edge) && is_entered[edge.to]) stands = false;
  }
  for (const int child : tree_[block].children) {
    stands &= WithStack([&] { return Check(child, is_entered); });
  }
  return stands;
}

// Drops what the jump's arguments may not keep, and says whether there was any.
bool BlockFacts::Weaken(const BlockEdge& edge) {
  const List<Var> params = cfg_.blocks()[edge.to].params();
  if (params.empty() || tree_[edge.to].has_one_edge()) return false;
  const Facts::Scope scope(facts_);
  Cross(edge);
  bool is_weaker = false;
  for (size_t i = 0; i < params.size(); ++i) {
    const auto found = params_.find(params[i]);
    if (found == params_.end()) continue;
    Parameter& param = found->second;
    const Expr& arg = edge.jump.args()[i];
    // Only a product can carry a parameter from a size to an overflow in a few
    // steps.
    if (param.is_counter && (facts_.IsData(arg) || Multiplies(arg, values_))) {
      param.is_counter = false;
      is_weaker = true;
    }
    for (Bound bound : std::exchange(param.bounds, {})) {
      bool holds = facts_.CanProve(bound.On(arg));
      is_weaker |= !holds;
      if (!holds && std::exchange(bound.is_strict, false)) {
        holds = facts_.CanProve(bound.On(arg));
      }
      if (holds) param.bounds.push_back(std::move(bound));
    }
  }
  return is_weaker;
}

void BlockFacts::Enter(int block) {
  const std::vector<BlockEdge>& entries = tree_[block].entries;
  // A back edge changes no variable that this condition mentions.
  if (entries.size() == 1) Cross(entries[0]);
  for (const Var& param : cfg_.blocks()[block].params()) {
    if (const auto value = values_.find(param); value != values_.end()) {
      facts_.LearnValue(param, value->second);
    } else if (const auto found = params_.find(param); found != params_.end()) {
      const std::vector<Bound>& bounds = found->second.bounds;
      for (const Bound& bound : bounds) facts_.Assume(bound.On(param));
      LearnBounds(param, bounds);
    }
  }
}

void BlockFacts::Cross(const BlockEdge& edge) {
  if (!edge.condition) return;
  facts_.Assume(edge.condition, edge.holds);
  for (const Compare& order : ComparisonsIn(edge.condition, edge.holds)) {
    const CompareOp op = order.op();
    if (op < CompareOp::kLt) continue;
    for (const bool is_left : {true, false}) {
      const Expr& side = is_left ? order.lhs() : order.rhs();
      const auto found = params_.find(side);
      if (found == params_.end()) continue;
      std::vector<Bound> bounds = found->second.bounds;
      bounds.push_back(
          {.limit = is_left ? order.rhs() : order.lhs(),
           .is_upper = (op <= CompareOp::kLe) == is_left,
           .is_strict = op == CompareOp::kLt || op == CompareOp::kGt});
      LearnBounds(side.As<Var>(), bounds);
    }
  }
}

// Learns what follows from `bounds`, beyond the comparisons themselves.
void BlockFacts::LearnBounds(const Var& param, List<Bound> bounds) {
  Interval range = facts_.Bounds(param);
  Expr begin;
  Expr end;
  for (const Bound& bound : bounds) {
    // What is below something can grow by one without wrapping.
    if (bound.is_upper && bound.is_strict) {
      range.max = std::min(range.max, INT64_MAX - 1);
    }
    Expr& side = bound.is_upper ? end : begin;
    // The interval keeps a number, so a symbol is worth more.
    if (!IsSize(bound.limit, facts_) || Uses(bound.limit, param) ||
        (side && !side.Is<IntConst>() && bound.limit.Is<IntConst>())) {
      continue;
    }
    side = bound.is_upper == bound.is_strict ? bound.limit : bound.limit + 1;
  }
  if (begin && end && params_.at(param).is_counter) {
    facts_.LearnRange(param, begin, end);
  }
  const Interval now = facts_.Bounds(param);
  if (now.min < range.min) facts_.Assume(Ge(param, range.min));
  if (now.max > range.max) facts_.Assume(Le(param, range.max));
}

// Comparisons of integers that are true where `condition`, which may be null,
// has the value `holds`.
std::vector<Compare> BlockFacts::ComparisonsIn(const Expr& condition,
                                               bool holds) const {
  std::vector<Compare> found;
  std::vector<std::pair<Expr, bool>> pending = {{condition, holds}};
  for (int left = kMaxPartsFollowed; left > 0 && !pending.empty(); --left) {
    const auto [part, is_true] = pending.back();
    pending.pop_back();
    if (const auto* compare = part.TryAs<Compare>()) {
      if (!IsSmallInteger(compare->lhs().type())) continue;
      found.push_back(is_true ? *compare : Negated(*compare));
    } else if (const auto* logical = part.TryAs<Logical>()) {
      if ((logical->op() == LogicalOp::kAnd) != is_true) continue;
      pending.emplace_back(logical->rhs(), is_true);
      pending.emplace_back(logical->lhs(), is_true);
    } else if (const auto* negation = part.TryAs<Unary>()) {
      pending.emplace_back(negation->value(), !is_true);
    } else if (const auto value = values_.find(part); value != values_.end()) {
      pending.emplace_back(value->second, is_true);
    }
  }
  return found;
}

Expr BlockFacts::InvariantOf(const Var& param) const {
  Expr invariant = Bool(true);
  if (const auto found = params_.find(param); found != params_.end()) {
    for (const Bound& bound : found->second.bounds) {
      invariant = And(std::move(invariant), bound.On(param));
    }
  }
  return invariant;
}

std::optional<int64_t> BlockFacts::StepOf(int block, size_t param) const {
  const Var& var = cfg_.blocks()[block].params()[param];
  if (!var.type().IsScalar(DType::kIndex)) return std::nullopt;
  std::optional<int64_t> step;
  for (const BlockEdge& edge : tree_[block].back_edges) {
    const std::optional<int64_t> own = OffsetFrom(var, edge.jump.args()[param]);
    if (!own || (step && step != own)) return std::nullopt;
    step = own;
  }
  return step;
}

// `value - param`, if that is a number once lets are replaced.
std::optional<int64_t> BlockFacts::OffsetFrom(const Var& param,
                                              Expr value) const {
  int64_t offset = 0;
  for (int left = kMaxPartsFollowed; left > 0; --left) {
    const Polynomial sum = Polynomial::Of(value);
    if (sum.terms().size() != 1 || sum.terms()[0].coefficient != 1 ||
        sum.terms()[0].atoms.size() != 1 ||
        __builtin_add_overflow(offset, sum.constant(), &offset)) {
      break;
    }
    const Expr& atom = sum.terms()[0].atoms[0];
    if (atom == param) return offset;
    const auto bound = values_.find(atom);
    if (bound == values_.end()) break;
    value = bound->second;
  }
  return std::nullopt;
}

}  // namespace weft
