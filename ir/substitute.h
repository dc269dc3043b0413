// Replacing variables, and copying code so that it can stand beside its
// original.

#ifndef WEFT_IR_SUBSTITUTE_H_
#define WEFT_IR_SUBSTITUTE_H_

#include <utility>

#include "ir/match.h"
#include "ir/nodes/stmts.h"

namespace weft {

using Replacement = std::pair<Var, Expr>;

namespace internal {
Node Substitute(Node root, List<Replacement> replacements, bool refresh_all);
}  // namespace internal

// Replaces the free uses of each variable, all at once, in types too. A
// variable that `root` defines and a replacement mentions is renamed, so
// nothing is captured. A buffer's replacement must be a variable. Where `s` in
// `f32[..s]` gets no variable, the type lists the dimensions that are known.
template <class T>
internal::CategoryOf<T> Substitute(T root, List<Replacement> replacements) {
  return internal::Retyped<internal::CategoryOf<T>>(
      internal::Substitute(std::move(root), replacements, false));
}
template <class T>
internal::CategoryOf<T> Substitute(T root, const Var& var, Expr replacement) {
  return Substitute(std::move(root),
                    {Replacement(var, std::move(replacement))});
}

// As `Substitute`, and every variable that `root` defines becomes a fresh one.
template <class T>
internal::CategoryOf<T> Instantiate(T root,
                                    List<Replacement> replacements = {}) {
  return internal::Retyped<internal::CategoryOf<T>>(
      internal::Substitute(std::move(root), replacements, true));
}

}  // namespace weft

#endif  // WEFT_IR_SUBSTITUTE_H_
