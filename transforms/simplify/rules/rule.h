// The simplifier's rules, as data. The matcher and the prover read this one
// list, so no rule can be used without being checked.
//
// A rule is written in the text format. `x`, `y` and `z` stand for any
// expressions of one type, `c` and `d` for constants of it, and `p`, `q` and
// `r` for conditions. It also applies to vectors, and with commutative operands
// or the sides of a comparison swapped.

#ifndef WEFT_TRANSFORMS_SIMPLIFY_RULES_RULE_H_
#define WEFT_TRANSFORMS_SIMPLIFY_RULES_RULE_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "ir/nodes.h"

namespace weft {

class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= 1 << static_cast<int>(dtype);
  }
  constexpr bool contains(DType dtype) const {
    return (bits_ >> static_cast<int>(dtype) & 1) != 0;
  }
  constexpr DTypeSet operator|(DTypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  uint32_t bits_ = 0;
};

namespace rules {
inline constexpr DTypeSet kBool = {DType::kBool};
inline constexpr DTypeSet kIndex = {DType::kIndex};
inline constexpr DTypeSet kUnsigned = {DType::kU8, DType::kU16, DType::kU32,
                                       DType::kU64};
inline constexpr DTypeSet kSizedSigned = {DType::kI8, DType::kI16, DType::kI32,
                                          DType::kI64};
inline constexpr DTypeSet kFloats = {DType::kF16, DType::kBF16, DType::kF32,
                                     DType::kF64};
inline constexpr DTypeSet kSized = kSizedSigned | kUnsigned;
inline constexpr DTypeSet kSigned = kSizedSigned | kIndex;
inline constexpr DTypeSet kIntegers = kSized | kIndex;
inline constexpr DTypeSet kNumbers = kIntegers | kFloats;
inline constexpr DTypeSet kAll = kNumbers | kBool;
}  // namespace rules

enum class Evidence : uint8_t {
  kProof,
  // The prover cannot decide it for every type within its limit.
  kTests,
};

struct Rule {
  std::string_view from;
  std::string_view to;
  DTypeSet types;
  // What is known of the wildcards must imply it.
  std::string_view when = "true";
  Evidence evidence = Evidence::kProof;
};

namespace rules {
List<Rule> SumRules();
List<Rule> ProductRules();
List<Rule> DivisionRules();
List<Rule> ExtremeRules();
List<Rule> ComparisonRules();
List<Rule> LogicRules();
List<Rule> SelectRules();
List<Rule> FloatRules();
}  // namespace rules

// Of two rules that fit, the earlier is taken.
List<Rule> AllRules();

// A rule for one type.
struct ParsedRule {
  const Rule* rule;
  Expr from;
  Expr to;
  Expr when;
};
// Those of `rules` that hold for `dtype`.
std::vector<ParsedRule> ParseRules(List<Rule> rules, DType dtype);

inline constexpr std::string_view kWildcards = "xyzcdpqr";
inline size_t WildcardIndex(const Var& wildcard) {
  size_t index = 0;
  while (kWildcards[index] != wildcard.name()[0]) ++index;
  return index;
}
inline bool IsConstantWildcard(const Var& wildcard) {
  return wildcard.name()[0] == 'c' || wildcard.name()[0] == 'd';
}
// Whether a part of a rule is a constant once its wildcards are filled in.
bool FoldsToConstant(const Expr& part);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_SIMPLIFY_RULES_RULE_H_
