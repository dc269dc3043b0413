// What the importer of one ONNX op works with: a node's inputs and attributes,
// and the means to define its outputs. See docs/onnx.md for how to add an op.
//
// Any method may throw `Abandoned`. An input or an attribute that the importer
// does not read is an error, as is an output that it does not define.

#ifndef WEFT_FRONTENDS_ONNX_NODE_IMPORTER_H_
#define WEFT_FRONTENDS_ONNX_NODE_IMPORTER_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/assumptions.h"
#include "frontends/onnx/errors.h"
#include "frontends/onnx/file/model.h"
#include "frontends/onnx/language.h"
#include "frontends/onnx/random_keys.h"
#include "frontends/onnx/values/graph_value.h"

namespace weft::onnx_import {

class NodeImporter;

struct OpImporter {
  std::string_view
      op_type;  // With its domain in front, if that is not the standard one.
  int since;    // The first opset whose rules `import` knows.
  std::function<void(NodeImporter&)> import;
  std::string_view family = {};

  // Whether it is of a family of matrix products or their like.
  bool is_product() const;
};

// Call it in a static initialiser. Returns true.
bool RegisterImporters(std::string_view family,
                       std::vector<OpImporter> importers);
// By op type.
const std::map<std::string_view, OpImporter>& AllImporters();

// What a node has around it.
struct NodeContext {
  int64_t opset;
  std::string_view place;
  bool feeds_product;
  // The step of each loop that it is in.
  const Dims& steps;
  Assumptions& assumptions;
  RandomKeys& random_keys;
  absl::FunctionRef<GraphValues(const ModelGraph&, const GraphValues& args,
                                const Dims& steps)>
      import_graph;
};

class NodeImporter {
 public:
  // An input that is left out is null.
  NodeImporter(const ModelNode& node, const NodeContext& context,
               GraphValues inputs);

  // Gives the outputs, with null for one that is left out.
  GraphValues Run(const OpImporter& importer);

  bool Since(int64_t opset) const { return context_.opset >= opset; }
  // Whether a product depends on the outputs. Its speed then depends on their
  // dimensions being formulas that other shapes share.
  bool feeds_product() const { return context_.feeds_product; }

  // The first `count` outputs of a standard op on these inputs, by the rules of
  // `opset`. It reads this node's attributes.
  GraphValues Delegate(std::string_view op_type, int64_t opset,
                       GraphValues inputs, size_t count);
  Array Delegate(std::string_view op_type, int64_t opset, const Arrays& inputs);

  // Whether a condition holds that decides a rank. See assumptions.h.
  bool Assume(const Expr& condition, std::string_view claim,
              bool is_rare = false) {
    return context_.assumptions.Decide(condition, context_.place, claim,
                                       is_rare);
  }
  Array RandomKey(std::optional<double> seed) {
    return context_.random_keys.For(context_.place, seed, context_.steps);
  }

  // An input of any kind and type.
  size_t input_count() const { return inputs_.size(); }
  GraphValue AnyInput(size_t index);
  GraphValue OptionalAnyInput(size_t index);
  GraphValues AnyInputsFrom(size_t first);
  TensorValue TensorInput(size_t index) { return AnyInput(index).AsTensor(); }

  // A tensor of one of Weft's dtypes. The optional forms give null.
  Array Input(size_t index);
  Array OptionalInput(size_t index);
  Arrays InputsFrom(size_t first);
  // An input with one element, as a tensor of rank 0.
  Array ScalarInput(size_t index);
  Array OptionalScalarInput(size_t index);
  Dim IntegerInput(size_t index);
  // A list of integers. Its length must be known at import. `what` names it.
  Dims ListInput(size_t index, std::string_view what);
  // From now on, a list whose length is not known is assumed to have one entry.
  void ExpectSingleEntries() { expects_single_entries_ = true; }
  // A list that is the attribute `name` before `opset`, and then an input.
  std::optional<Dims> FindList(std::string_view name, int64_t opset,
                               size_t index);
  Dims RequiredList(std::string_view name, int64_t opset, size_t index);

  // Attributes. T is one of the types of ModelAttribute::Value.
  template <class T>
  std::optional<T> Find(std::string_view name) {
    const ModelAttribute::Value* const value = Read(name);
    if (value == nullptr) return std::nullopt;
    if (!std::holds_alternative<T>(*value))
      FailOnAttribute(name, "has the wrong type");
    return std::get<T>(*value);
  }
  template <class T>
  T Required(std::string_view name) {
    std::optional<T> value = Find<T>(name);
    if (!value) FailOnAttribute(name, "is missing");
    return *std::move(value);
  }
  bool Has(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t otherwise);
  // A count or a size, from 1 to a limit that keeps products from overflowing.
  int64_t Positive(std::string_view name,
                   std::optional<int64_t> otherwise = std::nullopt);
  // The same for a list of `length` numbers from `least` on, which is the
  // default. An empty list counts as none.
  Ints PerAxis(std::string_view name, int64_t length, int64_t least);
  // ONNX's floats are f32, its defaults included.
  double Float(std::string_view name, float otherwise);
  bool Flag(std::string_view name, bool otherwise = false);
  // The first choice is the default.
  std::string_view Choice(std::string_view name,
                          std::initializer_list<std::string_view> choices);
  // An element type, where 0 stands for none.
  DType TypeAttribute(std::string_view name, DType otherwise);
  // A list that is empty if it is left out.
  template <class T>
  std::vector<T> ListOf(std::string_view name) {
    return Find<std::vector<T>>(name).value_or(std::vector<T>());
  }
  // The outputs of the graph in an attribute, for these inputs. The body of a
  // loop has a `step`.
  GraphValues CallGraph(std::string_view name, const GraphValues& args,
                        const Dim& step = {});

  size_t output_count() const { return outputs_.size(); }
  bool HasOutput(size_t index) const;
  void SetOutput(const GraphValue& value, size_t index = 0);
  void SetOutputs(const Arrays& values);
  void SetAnyOutputs(const GraphValues& values);

 private:
  [[noreturn]] static void FailOnAttribute(std::string_view name,
                                           std::string_view fault);
  const ModelAttribute::Value* Read(std::string_view name);
  void CheckNothingIsLeft() const;

  const ModelNode& node_;
  NodeContext context_;
  GraphValues inputs_;
  GraphValues outputs_;
  std::vector<bool> outputs_wanted_;
  std::vector<bool> inputs_read_;
  std::vector<bool> attributes_read_;
  bool expects_single_entries_ = false;
};

}  // namespace weft::onnx_import

#endif  // WEFT_FRONTENDS_ONNX_NODE_IMPORTER_H_
