#include "ops/primitive/kernel_text.h"

#include "absl/strings/str_replace.h"
#include "ir/arithmetic.h"
#include "ops/elements.h"
#include "runtime/status_macros.h"

namespace weft {

std::string KernelText(
    std::string_view text, const OpCall& call,
    std::initializer_list<std::pair<std::string_view, std::string_view>>
        holes) {
  std::string filled(text);
  for (const auto& [hole, filling] : holes)
    absl::StrReplaceAll({{hole, filling}}, &filled);
  return absl::StrReplaceAll(filled,
                             {{"WIDE", DTypeName(WorkingDType(call.dtype(0)))},
                              {"T", DTypeName(call.dtype(0))}});
}

std::string CombinerText(const OpCall& call) {
  const std::string with = call.Text("with");
  return with == "add"   ? "old + new"
         : with == "mul" ? "old * new"
         : with == "new" ? with
                         : with + "(old, new)";
}

bool AddsFloats(const OpCall& call) {
  return call.Text("with") == "add" && IsFloat(call.dtype(0));
}

std::string_view WidthText(const OpCall& call) {
  return AsInt(call.dims(0).back()) == 1 ? "1" : "b";
}

absl::Status CheckFirst(const OpCall& call, Domain domain, List<Expr> dims) {
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), domain));
  return CheckOperand(call, 0, call.dtype(0), dims);
}

absl::StatusOr<Expr> OnlyExtent(const OpCall& call, size_t arg) {
  if (call.dims(arg).size() != 1)
    return Refuse("expected one extent, but got ", FormatDims(call.dims(arg)));
  return call.dims(arg)[0];
}

}  // namespace weft
