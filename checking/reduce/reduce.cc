#include "checking/reduce/reduce.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "analysis/verifier.h"
#include "checking/reduce/edits.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft {
namespace {

// Every accepted edit lowers this, so that reduction ends.
struct Size {
  int64_t statements = 0;
  int64_t constants = 0;
  int64_t nodes = 0;
  double numbers = 0;

  auto operator<=>(const Size&) const = default;
};

Size SizeOf(const Module& module) {
  Size size;
  for (const Module::Entry& entry : module.entries()) {
    ++size.statements;
    Walk(entry.function, [&](const Node& node) {
      ++size.nodes;
      size.statements +=
          node.Is<Stmt>() && !node.Is<Seq>() && !node.Is<Scope>() ? 1 : 0;
      size.constants += node.Is<Constant>() ? 1 : 0;
      if (node.Is<IntConst>())
        size.numbers +=
            std::abs(static_cast<double>(node.As<IntConst>().value()));
    });
  }
  return size;
}

}  // namespace

Module Shrink(Module module, const std::string& entry,
              absl::FunctionRef<bool(const Module&)> still_fails) {
  Size size = SizeOf(module);
  absl::flat_hash_set<size_t> refused;
  const auto accepts = [&](const Module& candidate) {
    size_t hash = 0;
    for (const Module::Entry& each : candidate.entries())
      hash = (hash * 31) + StructuralHash(each.function);
    const Size smaller = SizeOf(candidate);
    if (smaller >= size || refused.contains(hash)) return false;
    if (!Verify(candidate).ok() || !still_fails(candidate))
      return !refused.insert(hash).second;
    size = smaller;
    return true;
  };
  for (Size before = {.statements = INT64_MAX}; size < before;) {
    before = size;
    for (const Edit& edit : AllEdits()) {
      // Runs of opportunities, ever shorter.
      for (size_t count = std::bit_ceil(static_cast<size_t>(size.statements));
           count > 0; count /= 2) {
        for (size_t first = 0; std::optional<Module> candidate =
                                   edit(module, entry, first, count);) {
          if (accepts(*candidate)) {
            module = *candidate;
          } else {
            first += count;
          }
        }
      }
    }
  }
  return module;
}

}  // namespace weft
