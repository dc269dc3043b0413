// Gives a literal its type, to make an argument or to judge a result.

#ifndef WEFT_DRIVER_INPUTS_LITERAL_VALUE_H_
#define WEFT_DRIVER_INPUTS_LITERAL_VALUE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "driver/inputs/literal.h"
#include "driver/symbol_bindings.h"
#include "ir/nodes.h"
#include "runtime/numbers/compare.h"
#include "runtime/value.h"

namespace weft {

// `type` supplies the dtype, and the dimensions that an empty list cannot show.
// The value need not fit the type in any other way: calling checks that.
absl::StatusOr<Value> LiteralValue(const Literal& literal, const Type& type,
                                   const SymbolBindings& symbols);

// One literal for each parameter. Empty lists follow the other arguments'
// symbols.
absl::StatusOr<std::vector<Value>> LiteralArguments(List<Literal> literals,
                                                    List<Var> params);

// Reads `expected` in the dtypes of `actual`, and says where the two differ.
absl::Status CompareWithLiteral(const Value& actual, const Literal& expected,
                                Tolerance tolerance);

}  // namespace weft

#endif  // WEFT_DRIVER_INPUTS_LITERAL_VALUE_H_
