// The parallel form of each sequential op, as the text of a module in which
// callees come first. The last function is a func that gives the op's result.
// It takes the operands that are tensors, and may also take the last extent of
// the result. A form may call other sequential ops. It is empty if the limits
// leave no room for it.

#ifndef WEFT_TRANSFORMS_LOWER_PARALLEL_FORMS_H_
#define WEFT_TRANSFORMS_LOWER_PARALLEL_FORMS_H_

#include <optional>
#include <string>

#include "ir/op.h"
#include "target/group_limits.h"

namespace weft::parallel {

struct Freedoms {
  GroupLimits limits;
  bool strict_fp = false;
};

std::string AccumulateForm(const OpCall& call, const Freedoms& freedoms);
std::string ScatterForm(const OpCall& call, const Freedoms& freedoms);
std::string WriteRowsForm(const OpCall& call, const Freedoms& freedoms);
// For `sort_order` and `top_order`.
std::string OrderForm(const OpCall& call, const Freedoms& freedoms);
std::string PositionsWhereForm(const OpCall& call, const Freedoms& freedoms);
std::string SelectBoxesForm(const OpCall& call, const Freedoms& freedoms);

// The operator that the attribute `with` names, if its terms may be regrouped.
std::optional<BinaryOp> AssociativeCombiner(const OpCall& call, bool strict_fp);

}  // namespace weft::parallel

#endif  // WEFT_TRANSFORMS_LOWER_PARALLEL_FORMS_H_
