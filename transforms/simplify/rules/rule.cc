#include "transforms/simplify/rules/rule.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "ir/text/parser.h"
#include "ir/walk.h"

namespace weft {

List<Rule> AllRules() {
  static const auto* const all = [] {
    auto* const joined = new std::vector<Rule>;
    for (const List<Rule> subject :
         {rules::SumRules(), rules::ProductRules(), rules::DivisionRules(),
          rules::ExtremeRules(), rules::ComparisonRules(), rules::LogicRules(),
          rules::SelectRules(), rules::FloatRules()}) {
      joined->insert(joined->end(), subject.begin(), subject.end());
    }
    return joined;
  }();
  return *all;
}

std::vector<ParsedRule> ParseRules(List<Rule> rules, DType dtype) {
  std::string text = absl::Substitute(
      "kernel @rules(x: $0, y: $0, z: $0, c: $0, d: $0, p: bool, q: bool, "
      "r: bool) {\n",
      DTypeName(dtype));
  std::vector<ParsedRule> parsed;
  for (const Rule& rule : rules) {
    if (!rule.types.contains(dtype)) continue;
    // As arms of a `select`, a bare number on one side gets the other's type.
    absl::StrAppend(&text, "select(", rule.when, ", ", rule.from, ", ", rule.to,
                    ")\n");
    parsed.push_back({&rule, {}, {}, {}});
  }
  const absl::StatusOr<Module> module = ParseModule(text + "}", "rules");
  WEFT_CHECK(module.ok(), module.status().message());
  const List<Stmt> lines = StatementsOf(module->Find("rules")->body());
  for (size_t i = 0; i < parsed.size(); ++i) {
    const auto& select = lines[i].As<Evaluate>().value().As<Select>();
    parsed[i].when = select.condition();
    parsed[i].from = select.if_true();
    parsed[i].to = select.if_false();
  }
  return parsed;
}

bool FoldsToConstant(const Expr& part) {
  return !Any(part, [](const Var& var) { return !IsConstantWildcard(var); });
}

}  // namespace weft
