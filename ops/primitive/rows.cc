// Ops that add rows to what a tensor holds, as a key-value cache or the outputs
// of a loop need.

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_replace.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr std::string_view kWriteRows = R"(
kernel @write_rows(rows: $T[a, m, w], starts: i64[a], end: i64[], out: mut $T[a, n, w]) {
  for i in 0..a {
    let start = index(starts[i])
    let last = index(end[])
    let filled = min(start + m, last)
    for j in start..filled {
      for k in 0..w { out[i, j, k] = rows[i, j - start, k] }
    }
    for j in max(start, filled)..last {
      for k in 0..w { out[i, j, k] = $T(0) }
    }
  }
})";

absl::StatusOr<Type> InferWriteRows(const OpCall& call) {
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 0, call.dtype(0), {{}, {}, {}}));
  const List<Expr> dims = call.dims(0);
  WEFT_RETURN_IF_ERROR(
      CheckOperand(call, 1, call.dtype(0), {dims[0], {}, dims[2]}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 2, DType::kI64, {dims[0]}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 3, DType::kI64, {}));
  return call.args()[0].type();
}

absl::StatusOr<Type> InferAppendRows(const OpCall& call) {
  std::vector<Expr> dims(call.dims(0).begin(), call.dims(0).end());
  if (dims.size() < 3)
    return Refuse("expected a batch of matrices, but got ", FormatDims(dims));
  Expr& rows = dims[dims.size() - 2];
  rows = {};
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 1, call.dtype(0), dims));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 2, DType::kI64, {dims[0]}));
  if (call.dims(3).size() != 1)
    return Refuse("expected one extent, but got ", FormatDims(call.dims(3)));
  rows = call.dims(3)[0];
  return ResultType(call.dtype(0), dims);
}

Expr AppendRowsElement(const OpCall& call, List<Expr> indices,
                       ReadElement read) {
  const size_t axis = indices.size() - 2;
  const Expr& row = indices[axis];
  const Expr given = CastTo(DType::kIndex, read(2, indices.first(1)));
  return WithLet(
      "start", Min(Max(given, 0), call.dims(0)[axis]), [&](const Expr& start) {
        std::vector<Expr> in_rows(indices.begin(), indices.end());
        in_rows[axis] = row - start;
        return Conditional(
            Lt(row, start), read(0, indices),
            Conditional(Lt(in_rows[axis], call.dims(1)[axis]), read(1, in_rows),
                        Number(ScalarType(call.dtype(0)), 0)));
      });
}

const bool kRegistered = RegisterOps({
    {.name = "write_rows",
     .summary =
         "Each matrix of x, with `rows` from its own start on, and then zeros. "
         "From `end` on, it stays as it is.",
     .pattern = OpPattern::kSequential,
     .operands = {{"x"}, {"rows"}, {"starts"}, {"end"}},
     .infer = InferWriteRows,
     .kernel =
         [](const OpCall& call) {
           return absl::StrReplaceAll(kWriteRows,
                                      {{"$T", DTypeName(call.dtype(0))}});
         },
     .updates = true},
    {.name = "append_rows",
     .summary = "For each item of a batch, the first `kept` rows of x, then "
                "`rows`, and then zeros up to one extent.",
     .pattern = OpPattern::kInjective,
     .operands = {{"x"}, {"rows"}, {"kept"}, {"extent", OperandKind::kShape}},
     .infer = InferAppendRows,
     .element = AppendRowsElement},
});

}  // namespace
}  // namespace weft
