// Builds an ONNX graph, one node at a time. Everything here has ONNX's meaning;
// operators.h has Weft's.

#ifndef WEFT_FRONTENDS_ONNX_EXPORT_BUILDER_H_
#define WEFT_FRONTENDS_ONNX_EXPORT_BUILDER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "frontends/onnx/export/model.h"
#include "ops/formula/errors.h"

namespace weft::onnx_export {

// Gives up the export. The pieces name what ONNX cannot say.
template <class... Pieces>
[[noreturn]] void CannotExport(const Pieces&... pieces) {
  formula::Unsupported("cannot export ", pieces..., " to ONNX");
}

// The TensorProto.DataType of a dtype, or of an element type by its name.
int64_t ElementCode(DType dtype);
int64_t ElementCode(std::string_view name);

class Builder;

// A tensor in the graph. Weft's scalars have rank 0, and an `index` is an
// `i64`.
struct Value {
  explicit operator bool() const { return builder != nullptr; }
  // Its elements if it is a constant, and otherwise an undefined tensor.
  Tensor known() const;
  // A constant of rank 0 with this value's dtype.
  Value Like(double number) const;

  Builder* builder = nullptr;
  int id = kNoValue;
  DType dtype = DType::kF32;
};
using Values = std::vector<Value>;
using NodeAttributes = std::vector<NodeAttribute>;

class Builder {
 public:
  Builder();

  // Adds an input to the innermost graph. `port` needs no value.
  Value Input(DType dtype, Port port);
  // The same, for one of which only the dtype and the rank are known.
  Value Input(DType dtype, size_t rank);
  Value Constant(const Tensor& tensor, const std::string& name = "");
  Value Number(DType dtype, Scalar value);
  Value Number(DType dtype, double value);
  Value Integer(int64_t value) {
    return Number(DType::kI64, Scalar{.i = value});
  }
  Value Integers(const Ints& values);
  Value Floats(const std::vector<double>& values);

  // Gives the outputs of an earlier node if that computes the same.
  Values Emit(const std::vector<DType>& results, std::string_view op,
              const Values& inputs, NodeAttributes attributes = {},
              std::string_view name = "");
  // The node of the innermost graph that computes it, or null. Adding a node
  // invalidates it.
  const GraphNode* ProducerOf(const Value& value) const;
  ValueInfo& InfoOf(const Value& value) { return model_.values[value.id]; }
  // Every op that is used must mean the same in all opsets that are asked for.
  void NeedOpset(int64_t opset);

  // ONNX has no assertion, but a subscript out of range is an error. So this
  // gives an `i64` 0 for each element that holds, and fails on any other.
  Value ZeroOrFail(const Value& holds, std::string_view message);
  // Makes the innermost graph fail unless the scalar holds.
  void Require(const Value& holds, std::string_view message);
  // One 0 that depends on all of that graph's checks, or null if it has none.
  // An output must depend on it in turn, or the checks would be dead code.
  Value TakeChecks();

  // A subgraph, whose outputs `body` gives.
  Subgraph Nest(absl::FunctionRef<Values()> body);
  // An If, whose arms may have checks.
  Values Branch(const Value& condition, absl::FunctionRef<Values()> if_true,
                absl::FunctionRef<Values()> if_false);
  // Takes over the 0 that a subgraph made of its checks.
  void AddCheck(const Value& zero) { scopes_.back().checks.push_back(zero); }

  Model Finish(std::string name, std::vector<Port> outputs);

 private:
  struct Scope {
    Graph graph;
    absl::flat_hash_map<std::string, Values> computed;
    absl::flat_hash_map<int, size_t> producers;
    Values checks;
  };

  Value NewValue(DType dtype, ValueInfo info = {});

  Model model_;
  std::vector<Scope> scopes_;
  absl::flat_hash_map<std::string, Value> constants_;
};

// A node with one output, by default of the first input's dtype.
Value Emit(std::string_view op, const Values& inputs,
           NodeAttributes attributes = {});
Value EmitAs(DType dtype, std::string_view op, const Values& inputs,
             NodeAttributes attributes = {});

// ONNX's Cast, which leaves a float outside an integer's range undefined.
Value Convert(const Value& x, DType dtype);
Value Reshape(const Value& x, const Value& shape);
Value Flatten(const Value& x);
Value Unsqueeze(const Value& x, const Ints& axes);
Value Gather(const Value& x, const Value& positions, int64_t axis = 0);
Value Slice(const Value& x, int64_t axis, const Value& begin, const Value& end);
Value ShapeOf(const Value& x);
// Scalars as a list.
Value Stack(Builder& builder, const Values& scalars);
// 0, 1, 2, ... as `i64`.
Value Iota(const Value& count);

}  // namespace weft::onnx_export

#endif  // WEFT_FRONTENDS_ONNX_EXPORT_BUILDER_H_
