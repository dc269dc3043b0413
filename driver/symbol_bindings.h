// The values of a signature's symbols, as arguments give them. This lets the
// driver judge and build arguments before anything is compiled.

#ifndef WEFT_DRIVER_SYMBOL_BINDINGS_H_
#define WEFT_DRIVER_SYMBOL_BINDINGS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "ir/nodes.h"
#include "runtime/value.h"

namespace weft {

class SymbolBindings {
 public:
  // Whether `value` may have `type`. Binds each symbol that it meets first. A
  // dimension that cannot be evaluated yet is taken to fit.
  bool Fits(const Value& value, const Type& type);
  // The same, and lets other types mention an `index` parameter.
  bool Accept(const Value& value, const Var& param);

  // Nothing if `dim` is null, or mentions a symbol that is not bound.
  std::optional<int64_t> Evaluate(const Expr& dim) const;
  // Such as "f32[n, 4] with n = 3".
  std::string Describe(const Type& type) const;

 private:
  bool DimsFit(List<int64_t> actual, List<Expr> dims);

  absl::flat_hash_map<Var, int64_t> values_;
};

}  // namespace weft

#endif  // WEFT_DRIVER_SYMBOL_BINDINGS_H_
