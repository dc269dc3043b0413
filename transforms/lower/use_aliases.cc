#include "transforms/lower/use_aliases.h"

#include <algorithm>
#include <vector>

#include "analysis/uses.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/graph_mutator.h"
#include "ir/match.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/fuse/fuse_ops.h"

namespace weft {
namespace {

// The offset from which `call` copies its first operand's elements in order, or
// null. Past the operand's first axis that is not 1, it must take each axis
// whole, so that the alias is out of range just where the call is.
Expr OffsetOfCopy(const Call& call) {
  if (AsCallOf(call, "reshape") != nullptr) return Index(0);
  const Expr& source = call.args()[0];
  const List<Expr> dims = DimsOf(call);
  if (!source.type().Is<TensorType>() || DimsOf(source).size() != dims.size())
    return {};
  std::vector<Expr> indices;
  for (const Expr& dim : dims)
    indices.push_back(AsInt(dim) == 1 ? Expr(Index(0)) : IndexVar("i"));
  const Expr element = call.op()->element(
      OpCall(call), indices,
      [&](size_t arg, List<Expr> at) { return Load(call.args()[arg], at); });
  const auto* load = element.TryAs<Load>();
  if (load == nullptr || load->buffer() != source ||
      !std::ranges::all_of(load->indices(), IsDimension))
    return {};

  const List<Expr> from = DimsOf(source);
  Expr offset = Index(0);
  bool is_outermost = true;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const Expr shift =
        CanonicalDimension(load->indices()[axis] - indices[axis]);
    if (AsInt(shift) != 0 || !SameDimension(dims[axis], from[axis])) {
      const auto moves = [&](const Expr& index) {
        return index.Is<Var>() && Uses(shift, index.As<Var>());
      };
      if (!is_outermost || AsInt(from[axis]) == 1 ||
          std::ranges::any_of(indices, moves))
        return {};
      offset = shift * Product(from.subspan(axis + 1));
      // An empty slice reads nothing, wherever it starts.
      if (AsInt(dims[axis]).value_or(0) == 0)
        offset = offset * Min(dims[axis], 1);
    }
    is_outermost &= AsInt(from[axis]) == 1;
  }
  return CanonicalDimension(offset);
}

class Aliaser : public GraphMutator<Aliaser> {
 public:
  explicit Aliaser(const Function& function) : constants_(function) {}

  Expr Leave(Call call) {
    // A constant stays, to be folded.
    if (call.op() == nullptr || call.op()->pattern != OpPattern::kInjective ||
        call.args().empty() || constants_.Contains(call.args()[0]))
      return call;
    const Expr offset = OffsetOfCopy(call);
    if (!offset) return call;
    const absl::StatusOr<Call> alias =
        MakeOpCall("alias", {call.args()[0], offset, TypeValue(call.type())});
    if (!alias.ok()) return call;
    for (const Assert& check : PreconditionsOf(OpCall(call)))
      builder().Append(check);
    return WithSpan(*alias, call.span());
  }

 private:
  ConstantValues constants_;
};

}  // namespace

absl::Status UseAliases(Module& module) {
  for (size_t i = 0; i < module.size(); ++i) {
    const Function function = module.function(i);
    if (function.is_kernel() || IsFused(function) || ReusesMemory(function))
      continue;
    WEFT_ASSIGN_OR_RETURN(module.function(i), Aliaser(function).Run(function));
  }
  return absl::OkStatus();
}

}  // namespace weft
