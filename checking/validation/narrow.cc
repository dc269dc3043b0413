#include "checking/validation/narrow.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "analysis/verifier.h"
#include "ir/structural.h"

namespace weft {
namespace {

// The place of the smallest piece of `before` that holds the first change.
Span FirstChange(Node before, Node after) {
  Span span = before.span();
  while (before && after && before.kind() == after.kind()) {
    const List<Node> old = before.children();
    const List<Node> made = after.children();
    if (old.size() != made.size() && !before.Is<Seq>()) break;
    size_t at = 0;
    const auto is_same = [&](size_t i) {
      return before.slot_of(i).role == Role::kDefinition ||
             StructuralEqual(old[i], made[i]);
    };
    while (at < old.size() && at < made.size() && is_same(at)) ++at;
    if (at == old.size() || !old[at] || old[at].children().empty()) break;
    if (old[at].span().known()) span = old[at].span();
    if (at == made.size()) break;
    Node next = made[at];
    before = Node(old[at]);
    after = std::move(next);
  }
  return span;
}

std::vector<std::string> ChangedFunctions(const Module& before,
                                          const Module& after) {
  std::vector<std::string> names;
  for (const auto& [name, function] : before.entries()) {
    const Function* const made = after.Find(name);
    if (made != nullptr && !StructuralEqual(function, *made))
      names.push_back(name);
  }
  return names;
}

void NarrowToRewrite(Mismatch& mismatch, const PipelineStep& step,
                     PassContext context,
                     absl::FunctionRef<bool(const Module&)> fails) {
  size_t offered = 0;
  std::string last;
  const auto with_first = [&](size_t allowed) {
    offered = 0;
    context.on_rewrite = [&](std::string_view pattern, std::string_view rule) {
      if (++offered == allowed)
        last =
            absl::StrCat("the pattern `", pattern,
                         rule.empty() ? "" : "`, by the rule for `", rule, "`");
      return offered <= allowed;
    };
    Module module = mismatch.input;
    return step.pass.run(module, context, step.options).ok() ? module
                                                             : mismatch.input;
  };
  with_first(SIZE_MAX);
  const size_t all = offered;
  if (all == 0 || fails(with_first(0))) return;
  const size_t guilty = Bisect(
      0, all, [&](size_t allowed) { return fails(with_first(allowed)); });
  mismatch.before = with_first(guilty - 1);
  mismatch.after = with_first(guilty);
  mismatch.rewrite = absl::StrCat("number ", guilty, " of ", all, ", ", last);
}

}  // namespace

size_t Bisect(size_t good, size_t bad, absl::FunctionRef<bool(size_t)> fails) {
  while (bad - good > 1) {
    const size_t middle = good + ((bad - good) / 2);
    (fails(middle) ? bad : good) = middle;
  }
  return bad;
}

void Narrow(Mismatch& mismatch, const PipelineStep& step,
            const PassContext& context,
            absl::FunctionRef<absl::Status(const Module&)> check) {
  const auto fails = [&](const Module& module) {
    return !Verify(module).ok() || !check(module).ok();
  };
  NarrowToRewrite(mismatch, step, context, fails);
  const std::vector<std::string> changed =
      ChangedFunctions(mismatch.before, mismatch.after);
  if (changed.empty()) return;
  const size_t guilty = Bisect(0, changed.size(), [&](size_t count) {
    Module mixed = mismatch.after;
    for (const Module::Entry& entry : mismatch.before.entries()) {
      if (mixed.Find(entry.name) == nullptr)
        mixed.Set(entry.name, entry.function);
    }
    for (size_t i = count; i < changed.size(); ++i)
      mixed.Set(changed[i], *mismatch.before.Find(changed[i]));
    return fails(mixed);
  });
  mismatch.function = changed[guilty - 1];
  mismatch.span = FirstChange(*mismatch.before.Find(mismatch.function),
                              *mismatch.after.Find(mismatch.function));
}

}  // namespace weft
