// What helps to debug a program: the step limit, the trace, and the stop at
// NaN.

#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "interp/activation.h"
#include "interp/fault.h"
#include "ir/text/printer.h"
#include "runtime/value_text.h"

namespace weft::interp {
namespace {

constexpr int64_t kTracedElements = 16;

std::string LaneText(DType dtype, Lane lane) {
  return lane.written ? FormatScalar(dtype, lane.value) : "unwritten";
}

std::string TraceText(const Datum& datum, const Type& type,
                      const Module& module) {
  if (const auto* scalar = std::get_if<ScalarDatum>(&datum))
    return LaneText(scalar->dtype, scalar->lane);
  if (const auto* lanes = std::get_if<Lanes>(&datum)) {
    const auto append = [&](std::string* out, Lane lane) {
      *out += LaneText(type.dtype(), lane);
    };
    return absl::StrCat("<", absl::StrJoin(*lanes, ", ", append), ">");
  }
  const auto* buffer = std::get_if<BufferRef>(&datum);
  if (buffer != nullptr && !(*buffer)->FirstUnwritten()) {
    return absl::StrCat(
        Describe(datum), " ",
        FormatTensorElements((*buffer)->AsTensor(), kTracedElements));
  }
  const bool is_plain = std::holds_alternative<ShapeValue>(datum) ||
                        std::holds_alternative<std::string>(datum);
  return is_plain ? FormatValue(ToValue(datum, module, "it"), kTracedElements)
                  : Describe(datum);
}

}  // namespace

void Activation::FailOutOfSteps() const {
  throw Fault{absl::DeadlineExceededError(
      absl::StrCat("the interpreter stopped after ", run_.options.max_steps,
                   " steps; --max-steps sets that limit"))};
}

void Activation::FailCancelled() { throw Fault{Cancellation::Error()}; }

void Activation::Trace(Span span, std::string_view target, const Datum& value,
                       const Type& type) const {
  run_.options.on_trace(absl::StrCat(span.Location(), span.known() ? ": " : "",
                                     target, " = ",
                                     TraceText(value, type, run_.module)));
}

void Activation::ObserveOperator(const Expr& expr) const {
  if ((expr.Is<Binary>() || expr.Is<Unary>()) && expr.dtype() != DType::kIndex)
    run_.observer->Compute(expr.lanes());
}

void Activation::RefuseNan(const Expr& expr, Lane lane) {
  if (!lane.written || !IsFloat(expr.dtype()) || !std::isnan(lane.value.f))
    return;
  // Operands come first, so the operands of an operator were no NaN.
  if (expr.Is<Unary>() || expr.Is<Binary>()) {
    Fail(expr.span(), "the first NaN is made by `",
         expr.Is<Unary>() ? OperatorName(expr.As<Unary>().op())
                          : OperatorName(expr.As<Binary>().op()),
         "`");
  }
  Fail(expr.span(), "the first NaN is the value of `", Print(expr), "`");
}

}  // namespace weft::interp
