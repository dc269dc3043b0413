// What the importer of one ONNX op works with: a node's inputs and attributes,
// and the means to define its outputs. See docs/onnx.md for how to add an op.
//
// Any method may abandon the node, with an exception that `Run` catches, so an
// importer reads as the op's formula. An input or an attribute that it does not
// read is an error, as is an output that it does not define.

#ifndef WEFT_FRONTENDS_ONNX_NODE_IMPORTER_H_
#define WEFT_FRONTENDS_ONNX_NODE_IMPORTER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/model.h"
#include "ir/nodes.h"

namespace weft::onnx_import {

class NodeImporter;

struct OpImporter {
  std::string_view op_type;
  int since;  // The first opset whose rules `import` knows.
  std::function<void(NodeImporter&)> import;
};

// Call it in a static initialiser. Returns true.
bool RegisterImporters(std::vector<OpImporter> importers);
// Null if there is none.
const OpImporter* FindImporter(std::string_view op_type);

// The function that the nodes are imported into.
class GraphSink {
 public:
  // Gives the model's value `name` a definition, and returns it as an operand.
  virtual absl::StatusOr<Expr> Define(const std::string& name, Expr value) = 0;
  // Makes the function fail unless `condition`, a bool of rank 0, holds.
  virtual absl::Status Require(Expr condition, std::string message) = 0;

 protected:
  ~GraphSink() = default;
};

class NodeImporter {
 public:
  // An input that is left out is null.
  NodeImporter(const ModelNode& node, int64_t opset, std::vector<Expr> inputs,
               GraphSink& sink);

  absl::Status Run(const OpImporter& importer);

  int64_t opset() const { return opset_; }

  // Inputs, as tensors. The optional forms give null.
  Expr Input(size_t index);
  Expr OptionalInput(size_t index);
  std::vector<Expr> AllInputs();
  // An input with one element, as a tensor of rank 0.
  Expr OptionalScalarInput(size_t index);
  // An input that must be a list known at import. `what` names it.
  std::vector<Expr> DimsInput(size_t index, std::string_view what);
  std::vector<int64_t> IntsInput(size_t index, std::string_view what);
  std::optional<std::vector<int64_t>> OptionalIntsInput(size_t index,
                                                        std::string_view what);

  // Attributes. T is one of the types of ModelAttribute::Value.
  template <class T>
  std::optional<T> Find(std::string_view name);
  template <class T>
  T Required(std::string_view name) {
    std::optional<T> value = Find<T>(name);
    if (!value) Fail("the attribute ", Quote(name), " is missing");
    return *std::move(value);
  }
  bool Has(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t otherwise) {
    return Find<int64_t>(name).value_or(otherwise);
  }
  // ONNX's floats are f32, its defaults included.
  double Float(std::string_view name, float otherwise) {
    return Find<double>(name).value_or(otherwise);
  }
  std::string Text(std::string_view name, const char* otherwise) {
    return Find<std::string>(name).value_or(otherwise);
  }
  std::optional<std::vector<int64_t>> Ints(std::string_view name) {
    return Find<std::vector<int64_t>>(name);
  }
  bool Flag(std::string_view name, bool otherwise = false);

  // A call of one of Weft's ops, or its result if that is known at import.
  Expr Apply(std::string_view op, List<Expr> args,
             List<Attribute> attributes = {});
  // These three give `x` itself if they would not change it.
  Expr Cast(const Expr& x, DType dtype);
  // A 16-bit float as `f32`, for a formula that may round only at its end.
  Expr Widened(const Expr& x) {
    return IsFloat(x.dtype()) && BitWidth(x.dtype()) == 16
               ? Cast(x, DType::kF32)
               : x;
  }
  Expr Reshape(const Expr& x, List<Expr> dims);
  Expr Widen(const Expr& x);
  Expr MakeConstant(Tensor tensor);

  bool HasOutput(size_t index) const;
  // Returns what later calls should use in place of `value`.
  Expr SetOutput(Expr value, size_t index = 0);
  void Require(Expr condition, std::string message);

  template <class... Pieces>
  [[noreturn]] static void Fail(const Pieces&... pieces) {
    Abandon(Invalid(pieces...));
  }
  // The pieces name the feature, as in "a run-time shape".
  template <class... Pieces>
  [[noreturn]] static void Unsupported(const Pieces&... pieces) {
    Abandon(Lacking(pieces...));
  }
  template <class T>
  static T Check(absl::StatusOr<T> result) {
    if (!result.ok()) Abandon(result.status());
    return *std::move(result);
  }
  static void Check(const absl::Status& status) {
    if (!status.ok()) Abandon(status);
  }

 private:
  [[noreturn]] static void Abandon(absl::Status status);
  const ModelAttribute::Value* Read(std::string_view name);
  void CheckNothingIsLeft() const;

  const ModelNode& node_;
  int64_t opset_;
  std::vector<Expr> inputs_;
  GraphSink& sink_;
  std::vector<bool> inputs_read_;
  std::vector<bool> attributes_read_;
  std::vector<bool> outputs_set_;
};

template <class T>
std::optional<T> NodeImporter::Find(std::string_view name) {
  const ModelAttribute::Value* const value = Read(name);
  if (value == nullptr) return std::nullopt;
  if (!std::holds_alternative<T>(*value)) {
    Fail("the attribute ", Quote(name), " has the wrong type");
  }
  return std::get<T>(*value);
}

// A float attribute of one of Weft's ops.
inline Expr Real(double value) { return FloatConst(DType::kF64, value); }

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_NODE_IMPORTER_H_
