// An entry function, taken apart so that its inputs and outputs can be changed.

#ifndef WEFT_TRANSFORMS_GRAPH_OPEN_ENTRY_H_
#define WEFT_TRANSFORMS_GRAPH_OPEN_ENTRY_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "ir/nodes.h"

namespace weft {

struct OpenEntry {
  struct Output {
    std::string name;
    Expr value;
  };

  // Fails unless `function` is a func that takes only tensors, and ends in its
  // one `return`, of tensors.
  static absl::StatusOr<OpenEntry> Of(Function function);

  absl::StatusOr<Function> Close() const;

  // The output of that name. The error lists the choices.
  absl::StatusOr<size_t> FindOutput(std::string_view name) const;

  // The statement that defines `value`, or null.
  Stmt* DefinitionOf(const Expr& value);

  Function original;
  std::vector<Var> inputs;
  // The parameter that a context fills, or null.
  Var seed;
  // In A-normal form, with no dataflow block at the top.
  std::vector<Stmt> stmts;
  std::vector<Output> outputs;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_OPEN_ENTRY_H_
