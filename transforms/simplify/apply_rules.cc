#include "transforms/simplify/apply_rules.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "absl/base/call_once.h"
#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/walk.h"
#include "transforms/rewrite/fold.h"
#include "transforms/simplify/rules/rule.h"

namespace weft {
namespace {

// An operator's kind and tag in one byte. A constant has the top bit, and tells
// the commonest values apart.
using Head = uint8_t;
constexpr Head kOtherHead = 0;
constexpr Head kConstantBit = 0x80;
constexpr int kHeadsPerKind = 16;
constexpr int kOperatorHeads = 7 * kHeadsPerKind;
constexpr int kAllHeads = kConstantBit + 4;

Head HeadOf(const Expr& expr) {
  if (IsOperator(expr)) {
    const int row =
        static_cast<int>(expr.kind()) - static_cast<int>(Kind::kUnary);
    return ((row + 1) * kHeadsPerKind) + expr.tag();
  }
  const std::optional<Scalar> value = AsConstant(expr);
  return value ? kConstantBit |
                     std::min<uint64_t>(std::bit_cast<uint64_t>(*value) + 1, 3)
               : kOtherHead;
}

// Whether an operand with this head may match `pattern`.
bool Admits(const Expr& pattern, Head head) {
  const auto* wildcard = pattern.TryAs<Var>();
  if (wildcard == nullptr) return head == HeadOf(pattern);
  return !IsConstantWildcard(*wildcard) || (head & kConstantBit) != 0;
}

using Counts = std::array<int, kWildcards.size()>;

Counts CountWildcards(const Expr& side) {
  Counts counts = {};
  Walk(side, [&](const Var& wildcard) {
    counts[WildcardIndex(wildcard)] += IsConstantWildcard(wildcard) ? 0 : 1;
  });
  return counts;
}

int CountOperators(const Expr& side) {
  int count = 0;
  Walk(side, [&](const Expr& part) {
    count += IsOperator(part) && !FoldsToConstant(part) ? 1 : 0;
  });
  return count;
}

// One spelling of one rule.
struct Candidate {
  bool needs_facts = false;
  bool looks_through = false;
  // Its one operand that is no constant is still evaluated once.
  bool keeps_calls = false;
  ParsedRule rule;
  Counts dropped = {};
};

// Rules out most of 64 candidates at once. For each operand and each head, it
// has a bit for each candidate that admits that head there.
using Sieve = std::array<std::array<uint64_t, kAllHeads>, 3>;

struct Row {
  std::vector<Sieve> sieves;
  std::vector<Candidate> candidates;

  void Add(const Candidate& candidate) {
    const size_t bit = candidates.size() % 64;
    if (bit == 0) sieves.emplace_back();
    const List<Node> operands = candidate.rule.from.children();
    for (size_t i = 0; i < operands.size(); ++i) {
      for (int head = 0; head < kAllHeads; ++head) {
        if (!Admits(operands[i].As<Expr>(), head)) continue;
        sieves.back()[i][head] |= uint64_t{1} << bit;
      }
    }
    candidates.push_back(candidate);
  }
};
using Table = std::array<Row, kOperatorHeads>;

Table MakeTable(DType dtype) {
  Table table;
  for (const ParsedRule& rule : ParseRules(AllRules(), dtype)) {
    const Counts before = CountWildcards(rule.from);
    const Counts after = CountWildcards(rule.to);
    Candidate candidate = {
        .needs_facts = !FoldsToConstant(rule.when),
        .looks_through = CountOperators(rule.to) <= 1,
        .keeps_calls =
            before == after && std::reduce(before.begin(), before.end()) == 1,
        .rule = rule};
    for (size_t i = 0; i < before.size(); ++i) {
      candidate.dropped[i] = after[i] == 0 ? before[i] : 0;
    }
    for (const Expr& spelling : Spellings(rule.from)) {
      candidate.rule.from = spelling;
      table[HeadOf(spelling)].Add(candidate);
    }
  }
  return table;
}

const Table& TableFor(DType dtype) {
  static std::array<absl::once_flag, kNumDTypes> made;
  static std::array<const Table*, kNumDTypes> tables;
  const auto at = static_cast<size_t>(dtype);
  absl::call_once(made[at], [&] { tables[at] = new Table(MakeTable(dtype)); });
  return *tables[at];
}

bool IsLeaf(const Node& node) {
  return node.children().empty() || AsConstant(node.As<Expr>());
}

const Expr& LookThrough(const Expr& expr, const Rewriter& rewriter) {
  if (!expr.Is<Var>()) return expr;
  const Expr& value = rewriter.ValueOf(expr);
  return IsOperator(value) && std::ranges::all_of(value.children(), IsLeaf)
             ? value
             : expr;
}

class Attempt {
 public:
  Attempt(const Candidate& candidate, Rewriter& rewriter)
      : candidate_(candidate), rewriter_(rewriter) {}

  Expr On(const Expr& expr) {
    const ParsedRule& rule = candidate_.rule;
    if (!MatchOperands(rule.from, expr) || !Holds(rule.when) ||
        !KeepsEffects()) {
      return {};
    }
    const Expr result = Build(rule.to);
    return result ? WithLanes(result, expr.lanes()) : Expr();
  }

 private:
  bool MatchOperands(const Expr& pattern, const Expr& expr) {
    return std::ranges::equal(pattern.children(), expr.children(),
                              [&](const Node& a, const Node& b) {
                                return Match(a.As<Expr>(), b.As<Expr>());
                              });
  }

  bool Match(const Expr& pattern, const Expr& expr) {
    if (!expr.type().Is<ScalarType>() || pattern.dtype() != expr.dtype()) {
      return false;
    }
    if (const auto* wildcard = pattern.TryAs<Var>()) {
      const Expr*& bound = bound_[WildcardIndex(*wildcard)];
      if (bound != nullptr) return StructuralEqual(*bound, expr);
      bound = &expr;
      return !IsConstantWildcard(*wildcard) || AsConstant(expr);
    }
    if (!IsOperator(pattern)) {
      const std::optional<Scalar> value = AsConstant(expr);
      return value && std::bit_cast<int64_t>(*value) ==
                          std::bit_cast<int64_t>(*AsConstant(pattern));
    }
    const Expr& value =
        candidate_.looks_through ? LookThrough(expr, rewriter_) : expr;
    return HeadOf(value) == HeadOf(pattern) && MatchOperands(pattern, value);
  }

  bool Holds(const Expr& when) {
    if (when.Is<IntConst>()) return true;
    const Expr condition = Build(when);
    if (!condition) return false;
    const std::optional<Scalar> value = AsConstant(condition);
    return value ? value->i != 0 : rewriter_.facts().CanProve(condition);
  }

  bool KeepsEffects() const {
    for (size_t i = 0; i < bound_.size(); ++i) {
      if (bound_[i] == nullptr || IsLeaf(*bound_[i])) continue;
      if (!candidate_.keeps_calls && rewriter_.MayCall(*bound_[i])) {
        return false;
      }
      if (candidate_.dropped[i] > 0 && !rewriter_.CanDrop(*bound_[i])) {
        return false;
      }
    }
    return true;
  }

  // Null if `index` constants overflow.
  Expr Build(const Expr& part) const {
    if (part.Is<Var>()) return *bound_[WildcardIndex(part.As<Var>())];
    if (!IsOperator(part)) return part;
    absl::InlinedVector<Node, 3> operands;
    int lanes = 1;
    for (const Node& child : part.children()) {
      operands.push_back(Build(child.As<Expr>()));
      if (!operands.back()) return {};
      lanes = std::max(lanes, operands.back().As<Expr>().lanes());
    }
    bool is_constant = true;
    for (size_t i = 0; i < operands.size(); ++i) {
      is_constant &= AsConstant(operands[i].As<Expr>()).has_value();
      if (i == 0 && part.Is<Select>()) continue;
      operands[i] = WithLanes(std::move(operands[i]).As<Expr>(), lanes);
    }
    Expr built = WithSpan(part.WithChildren(operands), Span()).As<Expr>();
    return is_constant ? Fold(built) : built;
  }

  const Candidate& candidate_;
  Rewriter& rewriter_;
  std::array<const Expr*, kWildcards.size()> bound_ = {};
};

Expr ApplyTable(DType dtype, const Expr& expr, Rewriter& rewriter) {
  const Row& row = TableFor(dtype)[HeadOf(expr)];
  const List<Node> operands = expr.children();
  std::array<Head, 3> heads = {};
  for (size_t i = 0; i < operands.size(); ++i) {
    heads[i] = HeadOf(LookThrough(operands[i].As<Expr>(), rewriter));
  }
  for (size_t group = 0; group < row.sieves.size(); ++group) {
    uint64_t admitted = UINT64_MAX;
    for (size_t i = 0; i < operands.size(); ++i) {
      admitted &= row.sieves[group][i][heads[i]];
    }
    for (; admitted != 0; admitted &= admitted - 1) {
      const Candidate& candidate =
          row.candidates[(group * 64) + std::countr_zero(admitted)];
      if (candidate.needs_facts && !rewriter.learns_facts()) continue;
      if (Expr result = Attempt(candidate, rewriter).On(expr)) {
        rewriter.NameRule(candidate.rule.rule->from);
        return result;
      }
    }
  }
  return {};
}

// The type that is compared in the condition `expr`, or in its first operand.
DType ComparedDType(const Expr& expr, const Rewriter& rewriter) {
  const Expr& first = expr.children()[0].As<Expr>();
  if (expr.Is<Compare>()) return first.dtype();
  const auto* inner = LookThrough(first, rewriter).TryAs<Compare>();
  return inner != nullptr ? inner->lhs().dtype() : DType::kBool;
}

// Null if the order of the operands matters.
Expr Swapped(const Expr& expr) {
  if (const auto* compare = expr.TryAs<Compare>()) {
    using enum CompareOp;
    constexpr std::array kMirrors = {kEq, kNe, kGt, kGe, kLt, kLe};
    return Compare(kMirrors[compare->tag()], compare->rhs(), compare->lhs());
  }
  const auto* binary = expr.TryAs<Binary>();
  if (binary == nullptr) return {};
  const BinaryOp op = binary->op();
  // The interpreter's choice between two zeros depends on their order.
  const bool commutes = op == BinaryOp::kAdd || op == BinaryOp::kMul ||
                        ((op == BinaryOp::kMin || op == BinaryOp::kMax) &&
                         !IsFloat(expr.dtype()));
  return commutes ? Binary(op, binary->rhs(), binary->lhs()) : Expr();
}

}  // namespace

std::vector<Expr> Spellings(const Expr& pattern) {
  std::vector<Expr> spellings = {pattern};
  for (size_t i = 0; i < pattern.children().size(); ++i) {
    const std::vector<Expr> operands =
        Spellings(pattern.children()[i].As<Expr>());
    for (const Expr& spelling : std::exchange(spellings, {})) {
      for (const Expr& operand : operands) {
        spellings.emplace_back(spelling).set_child(i, operand);
      }
    }
  }
  for (size_t i = 0, count = spellings.size(); i < count; ++i) {
    const Expr swapped = Swapped(spellings[i]);
    if (swapped && !StructuralEqual(swapped, spellings[i])) {
      spellings.push_back(swapped);
    }
  }
  return spellings;
}

Expr ApplyRules(const Expr& expr, Rewriter& rewriter) {
  if (!expr.type().Is<ScalarType>()) return {};
  if (expr.dtype() == DType::kBool) {
    const DType compared = ComparedDType(expr, rewriter);
    if (compared != DType::kBool) {
      if (Expr result = ApplyTable(compared, expr, rewriter)) return result;
    }
  }
  return ApplyTable(expr.dtype(), expr, rewriter);
}

}  // namespace weft
