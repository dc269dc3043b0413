// The rules by which calls of ops become ONNX nodes. An op needs none: without
// one, or where its rule declines, it goes out by its formula or its element.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_RULES_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_RULES_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "frontends/onnx/export/builder.h"
#include "frontends/onnx/export/elements.h"
#include "ir/op.h"

namespace weft::onnx_export {

// One call of an op, whose tensor operands are variables or constants. Its
// preconditions are already checked.
struct Site : OpCall {
  // An operand, or null for an optional one that is left out.
  Value operator[](size_t arg) const {
    return arg < args().size() ? value_of(args()[arg]) : Value();
  }
  int64_t rank(size_t arg) const { return std::ssize(dims(arg)); }
  // An attribute that is an axis of the first operand, counted from 0.
  int64_t AxisOf(std::string_view name) const {
    return Int(name) + (Int(name) < 0 ? rank(0) : 0);
  }
  Value ListOf(List<Expr> scalars) const { return value_of(Shape(scalars)); }

  const TensorType& result;
  Builder& builder;
  ValueOfExpr value_of;
  // The result by the op's formula or its element.
  absl::FunctionRef<Value()> by_definition;
};

// Gives null to decline.
using Rule = std::function<Value(const Site&)>;
using Rules = absl::flat_hash_map<std::string_view, Rule>;

Rules PrimitiveRules();
Rules SequentialRules();
Rules NetworkRules();
Rules ProductRules();

// The strides, pads and dilations of a convolution or a pool.
NodeAttributes WindowAttributes(const OpCall& call);
// Applies `op` to the first operand with its channels first, and moves them
// back in the result.
Value WithChannelsFirst(const Site& call,
                        absl::FunctionRef<Value(const Value&)> op);

}  // namespace weft::onnx_export

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_RULES_H_
