#include "checking/fuzz/random_exprs.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/substitute.h"
#include "ir/text/printer.h"
#include "ir/walk.h"
#include "transforms/simplify/rules/rule.h"

namespace weft {
namespace {

using absl::StrCat;
using absl::Substitute;

// Each rule, for each of its types.
std::vector<std::vector<ParsedRule>> ParseAllRules() {
  std::vector<std::vector<ParsedRule>> all(AllRules().size());
  for (int i = 0; i < kNumDTypes; ++i) {
    for (const ParsedRule& rule :
         ParseRules(AllRules(), static_cast<DType>(i))) {
      all[rule.rule - AllRules().data()].push_back(rule);
    }
  }
  return all;
}

}  // namespace

DType RandomExprs::AnyDType() {
  using enum DType;
  return dice_.OneIn(4) ? static_cast<DType>(dice_.Below(kNumDTypes))
                        : dice_.Pick({kIndex, kIndex, kIndex, kI8, kI32, kU8,
                                      kF32, kBool});
}

std::string RandomExprs::NewName() { return StrCat("v", ++names_); }

std::string RandomExprs::Constant(DType dtype) {
  if (dtype == DType::kBool) return dice_.Pick({"true", "false"});
  if (IsFloat(dtype)) {
    return Substitute("$0($1)", DTypeName(dtype),
                      dice_.Pick({"0.0", "-0.0", "1.0", "-1.0", "0.5", "2.5",
                                  "3.0", "1000.0", "inf", "-inf", "nan"}));
  }
  const int64_t greatest = INT64_MAX >> (64 - BitWidth(dtype));
  int64_t value = dice_.Pick({0, 1, 1, 2, 2, 3, 4, 4, 7, 8, 12, 100});
  if (dice_.OneIn(dtype == DType::kIndex ? 100 : 10)) value = greatest;
  return Substitute("$0($1)", DTypeName(dtype),
                    IsSigned(dtype) && dice_.OneIn(5) ? -value - 1 : value);
}

std::string RandomExprs::Leaf(DType dtype) {
  std::vector<std::string> names;
  for (const Variable& variable : variables) {
    if (variable.dtype == dtype) names.push_back(variable.name);
  }
  if (variables.empty() || dice_.OneIn(4)) return Constant(dtype);
  return names.empty() ? Substitute("$0($1)", DTypeName(dtype),
                                    dice_.Pick(variables).name)
                       : dice_.Pick(names);
}

std::string RandomExprs::Element(const Buffer& buffer, int depth) {
  const std::string index = Subscript(depth);
  return Substitute(dice_.OneIn(30) ? "$0[$1]" : "$0[floormod($1, $2)]",
                    buffer.name, index, buffer.extent);
}

std::string RandomExprs::Subscript(int depth) {
  if (depth <= 0) return Leaf(DType::kIndex);
  const std::string a = Subscript(depth - 1);
  const std::string b = Subscript(dice_.Below(depth));
  const std::string k = dice_.OneIn(8)
                            ? Leaf(DType::kIndex)
                            : StrCat(dice_.Pick({2, 2, 3, 4, 4, 6, 8, 12}));
  return Substitute(
      dice_.Pick({"($0 + $1)", "($0 - $1)", "($0 * $2 + $1)", "($0 * $2 + $1)",
                  "($0 * $2)", "floordiv($0, $2)", "floormod($0, $2)",
                  "floordiv($0, $2)", "floormod($0, $2)", "ceildiv($0, $2)",
                  "($0 / $2)", "($0 % $2)", "min($0, $1)", "max($0, $1)",
                  "(min($2, $1 - $0) + $0)",
                  "(floordiv($0, $2) * $2 + floormod($0, $2))",
                  "($0 - floordiv($0, $2) * $2)",
                  "(floormod(floordiv($0, $2), 3) * $2 + floormod($0, $2))"}),
      a, b, k);
}

std::string RandomExprs::RuleInstance(DType dtype, int depth) {
  static const auto* const all = new auto(ParseAllRules());
  const ParsedRule* rule = nullptr;
  while (rule == nullptr || rule->from.dtype() != dtype) {
    const std::vector<ParsedRule>& forms = (*all)[dice_.Below(all->size())];
    rule = &forms[dice_.Below(forms.size())];
  }
  std::map<char, std::string> fillings;
  const auto filled = [&](const Expr& part) {
    std::map<char, Var> wildcards;
    Walk(part, [&](const Var& var) { wildcards[var.name()[0]] = var; });
    const std::string text = StrCat("(", Print(part), ")");
    std::string result;
    for (size_t i = 0; i < text.size(); ++i) {
      const auto found = wildcards.find(text[i]);
      if (found == wildcards.end() || absl::ascii_isalnum(text[i - 1]) ||
          absl::ascii_isalnum(text[i + 1])) {
        result += text[i];
        continue;
      }
      const Var& var = found->second;
      std::string& filling = fillings[text[i]];
      if (filling.empty() || dice_.OneIn(20)) {
        filling = IsConstantWildcard(var)
                      ? Constant(var.dtype())
                      : Scalar(var.dtype(), dice_.Below(depth));
      }
      result += filling;
    }
    return result;
  };
  const std::string from = filled(rule->from);
  if (FoldsToConstant(rule->when)) return from;
  const std::string when = filled(rule->when);
  return Substitute("(if $0 { $1 } else { $2 })", when, from, Leaf(dtype));
}

std::string RandomExprs::Condition(int depth) {
  const bool compares = !dice_.OneIn(3);
  DType dtype = compares ? AnyDType() : DType::kBool;
  const std::string a = Scalar(dtype, depth - 1);
  const std::string b = Scalar(dtype, dice_.Below(depth));
  if (dice_.OneIn(8)) return Substitute("!($0 == $1)", a, b);
  return Substitute("($0 $1 $2)", a,
                    dtype == DType::kBool
                        ? dice_.Pick({"&&", "||", "&&", "||", "==", "!="})
                        : dice_.Pick({"<", "<=", ">", ">=", "==", "!="}),
                    b);
}

std::string RandomExprs::Operation(DType dtype, int depth) {
  if (dtype == DType::kBool) return Condition(depth);
  if (dtype == DType::kIndex && dice_.OneIn(2)) return Subscript(depth);
  const std::string a = Scalar(dtype, depth - 1);
  const std::string b = Scalar(dtype, dice_.Below(depth));
  if (dice_.OneIn(3)) {
    return Substitute(
        IsFloat(dtype)
            ? dice_.Pick({"floor($0)", "ceil($0)", "round($0)", "sqrt($0)",
                          "($0 / $1)"})
            : dice_.Pick({"($0 / $1)", "($0 % $1)", "floordiv($0, $1)",
                          "floormod($0, $1)", "ceildiv($0, $1)"}),
        a, b);
  }
  // Of two zeros, a minimum may be either, which a later division would show.
  if (!IsFloat(dtype) && dice_.OneIn(4)) {
    return Substitute(dice_.Pick({"min($0, $1)", "max($0, $1)"}), a, b);
  }
  return Substitute(dice_.Pick({"($0 + $1)", "($0 + $1)", "($0 - $1)",
                                "($0 * $1)", "(-($0))", "abs($0)"}),
                    a, b);
}

std::string RandomExprs::Vector(DType dtype, int depth) {
  if (depth <= 0) {
    const std::string base = Scalar(dtype, 1);
    const std::string stride = dice_.OneIn(2) ? Constant(dtype) : Leaf(dtype);
    return Substitute(IsInteger(dtype) && !dice_.OneIn(3) ? "ramp($0, $1, 4)"
                                                          : "broadcast($0, 4)",
                      base, stride);
  }
  if (dtype == DType::kBool || dice_.OneIn(8)) {
    const DType from = dice_.Pick({DType::kIndex, DType::kI8});
    const std::string a = Vector(from, depth - 1);
    return Substitute(dtype == DType::kBool ? "($1 < $2)" : "$0($1)",
                      DTypeName(dtype), a, Vector(from, 0));
  }
  const std::string a = Vector(dtype, depth - 1);
  const std::string b = Vector(dtype, 0);
  const std::string k = Constant(dtype);
  if (IsInteger(dtype) && dice_.OneIn(3)) {
    return Substitute(dice_.Pick({"floordiv($0, $1)", "floormod($0, $1)",
                                  "(($0 + $1) - $0)"}),
                      a, k);
  }
  return Substitute(
      dice_.Pick({"($0 + $1)", "($0 - $1)", "($0 * $1)", "($0 * $2)",
                  "shuffle([0, 1, 2, 3], $0)", "shuffle([5, 1, 0, 7], $0, $1)",
                  "select($3, $0, $1)"}),
      a, b, k, Leaf(DType::kBool));
}

std::string RandomExprs::Scalar(DType dtype, int depth) {
  if (depth <= 0) return Leaf(dtype);
  const std::string_view type = DTypeName(dtype);
  switch (dice_.Below(20)) {
    case 0:
      return Substitute("$0($1)", type, Scalar(AnyDType(), depth - 1));
    case 1: {
      const std::string condition = Condition(depth);
      const std::string a = Scalar(dtype, depth - 1);
      const std::string b = dice_.OneIn(5) ? a : Scalar(dtype, depth - 1);
      return Substitute(
          dice_.Pick({"select($0, $1, $2)", "(if $0 { $1 } else { $2 })"}),
          condition, a, b);
    }
    case 2:
      if (buffers.empty()) break;
      return Substitute("$0($1)", type,
                        Element(dice_.Pick(buffers), depth - 1));
    case 3: {
      const int lane = dice_.Below(4);
      return Substitute("shuffle([$0], $1)", lane, Vector(dtype, depth - 1));
    }
    case 4: {
      const std::string name = NewName();
      const bool reduces = IsInteger(dtype) && dice_.OneIn(2);
      const std::string first =
          reduces ? Subscript(0) : Scalar(dtype, depth - 1);
      variables.push_back({name, reduces ? DType::kIndex : dtype});
      const std::string rest = Scalar(dtype, depth - 1);
      variables.pop_back();
      return Substitute(
          reduces ? "reduce($0 in 0..floormod($1, 4), init = $3(1)) { $2 }"
                  : "({ let $0 = $1; $2 })",
          name, first, rest, type);
    }
    case 5:
    case 6:
    case 7:
    case 8:
    case 9:
    case 10:
      return RuleInstance(dtype, depth);
    default:
      break;
  }
  return Operation(dtype, depth);
}

}  // namespace weft
