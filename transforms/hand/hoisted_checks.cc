#include "transforms/hand/hoisted_checks.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft::hand {
namespace {

struct Check {
  static std::optional<Check> Of(const Stmt& stmt) {
    const auto* branch = stmt.TryAs<If>();
    if (branch == nullptr || !IsNop(branch->else_body()) ||
        !branch->then_body().Is<Assert>())
      return std::nullopt;
    const Check check = {branch->condition(), branch->then_body().As<Assert>()};
    return IsStable(check.guard) && IsStable(check.test.condition()) &&
                   !Contains<Checked>(stmt)
               ? std::optional(check)
               : std::nullopt;
  }

  Expr guard;
  Assert test;
};

// Whether another of `checks` fails, with the same message, wherever `check`
// does.
bool IsImplied(const Check& check, List<Check> checks, Facts& facts) {
  return std::ranges::any_of(checks, [&](const Check& other) {
    if (&other == &check || !StructuralEqual(other.guard, check.guard) ||
        !StructuralEqual(other.test.message(), check.test.message()))
      return false;
    const Facts::Scope scope(facts);
    facts.Assume(check.guard);
    facts.Assume(other.test.condition());
    return facts.CanProve(check.test.condition());
  });
}

// Each assert is a choice for isl, so only the strongest stay.
Stmt AsAsserts(std::vector<Check> checks, Facts& facts) {
  for (auto check = checks.begin(); check != checks.end();)
    check = IsImplied(*check, checks, facts) ? checks.erase(check) : check + 1;
  std::vector<Stmt> asserts;
  for (Check& check : checks) {
    check.test.set_condition(Or(Not(check.guard), check.test.condition()));
    asserts.push_back(check.test);
  }
  return Sequence(asserts);
}

}  // namespace

Stmt WithChecksAsFacts(const Stmt& body, Site& site) {
  const Site::Scope scope(site);
  const List<Stmt> stmts = StatementsOf(body);
  size_t next = 0;
  std::vector<Check> run;
  return site.MapStatements(body, [&](const Stmt& stmt) {
    ++next;
    const std::optional<Check> check = Check::Of(stmt);
    if (!check)
      return site.MapBodies(stmt, [&](const Stmt& inner) {
        return WithChecksAsFacts(inner, site);
      });
    run.push_back(*check);
    const bool goes_on = next < stmts.size() && Check::Of(stmts[next]);
    return goes_on ? Nop() : AsAsserts(std::exchange(run, {}), site.facts());
  });
}

}  // namespace weft::hand
