// If, Loop and Scan.

#include <limits>

#include "frontends/onnx/control_flow.h"
#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

Arrays Part(const Arrays& all, size_t begin, size_t end) {
  if (begin > all.size() || (end != SIZE_MAX && end > all.size()))
    Fail("the body has too few outputs");
  return {all.begin() + static_cast<ptrdiff_t>(begin),
          all.begin() + static_cast<ptrdiff_t>(std::min(end, all.size()))};
}

Arrays Joined(Arrays first, const Arrays& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Array AsCondition(const Array& value) {
  if (value.dtype() != DType::kBool)
    Fail("the condition must be a bool, but holds ", DTypeName(value.dtype()));
  return value.Reshape({});
}

void ImportIf(NodeImporter& node) {
  // A known condition leaves the other branch unread.
  for (const char* branch : {"then_branch", "else_branch"})
    node.Required<Subgraph>(branch);
  node.SetOutputs(Branch(
      AsCondition(node.Input(0)).Element(),
      [&] { return node.CallGraph("then_branch", {}); },
      [&] { return node.CallGraph("else_branch", {}); }));
}

// The body takes the step, the condition and the state. It gives the condition,
// the state and the outputs. Without a condition as input, the body's is
// ignored.
void ImportLoop(NodeImporter& node) {
  const Array condition = node.OptionalInput(1);
  Dim count = node.OptionalInput(0) ? node.IntegerInput(0)
                                    : Dim(std::numeric_limits<int64_t>::max());
  if (condition)
    count = Choose(AsCondition(condition).Element(), count, Index(0));
  if (!condition && !node.OptionalInput(0))
    Fail("with neither a count nor a condition, the loop never ends");
  const Array holds =
      Array::Of(1.0, DType::kBool)
          .Reshape(condition ? Dims(condition.rank(), 1) : Dims());
  const Step last = Iterate(
      count, node.InputsFrom(2), [&](const Dim& i, const Arrays& state) {
        const Arrays all =
            node.CallGraph("body", Joined({Array::Of(i), holds}, state));
        return Step{Part(all, 1, 1 + state.size()),
                    Part(all, 1 + state.size(), SIZE_MAX),
                    condition ? AsCondition(all[0]) : Array()};
      });
  node.SetOutputs(Joined(last.state, last.outputs));
}

Ints ForEach(NodeImporter& node, std::string_view name, size_t count) {
  const Ints values = node.Find<Ints>(name).value_or(Ints(count, 0));
  if (values.size() != count) Fail(name, " must have ", count, " entries");
  return values;
}

// `inputs` are the state, and then what is scanned along the first axis.
Step Scan(NodeImporter& node, const Arrays& inputs, size_t states,
          const Ints& goes_backwards) {
  const Arrays scanned = Part(inputs, states, SIZE_MAX);
  const Dim count = scanned[0].dim(0);
  for (const Array& each : scanned)
    Require(Eq(each.dim(0), count), "the scanned inputs differ in length");
  return Iterate(
      count, Part(inputs, 0, states), [&](const Dim& i, const Arrays& state) {
        Arrays args = state;
        for (size_t k = 0; k < scanned.size(); ++k)
          args.push_back(scanned[k].At(
              0, goes_backwards[k] != 0 ? Dim(count - 1 - i) : i));
        const Arrays all = node.CallGraph("body", args);
        return Step{Part(all, 0, states), Part(all, states, SIZE_MAX)};
      });
}

// In opset 8, every input and output has a batch axis in front.
Arrays ScanEachOfBatch(NodeImporter& node, const Arrays& inputs,
                       size_t states) {
  if (node.OptionalInput(0))
    Unsupported("Scan of opset 8 with sequence lengths");
  const Ints directions = ForEach(node, "directions", inputs.size() - states);
  for (const Array& input : inputs)
    Require(Eq(input.dim(0), inputs[0].dim(0)),
            "the inputs differ in batch size");
  return Iterate(inputs[0].dim(0), {},
                 [&](const Dim& i, const Arrays& /*state*/) {
                   Arrays own;
                   for (const Array& input : inputs)
                     own.push_back(input.At(0, i));
                   const Step last = Scan(node, own, states, directions);
                   return Step{{}, Joined(last.state, last.outputs)};
                 })
      .outputs;
}

void ImportScan(NodeImporter& node) {
  Arrays inputs = node.InputsFrom(node.Since(9) ? 0 : 1);
  const size_t scanned = node.Positive("num_scan_inputs");
  if (scanned > inputs.size())
    Fail("num_scan_inputs is more than there are inputs");
  const size_t states = inputs.size() - scanned;
  if (!node.Since(9)) {
    node.SetOutputs(ScanEachOfBatch(node, inputs, states));
    return;
  }
  const Ints input_axes = ForEach(node, "scan_input_axes", scanned);
  for (size_t k = 0; k < scanned; ++k)
    inputs[states + k] = inputs[states + k].MoveAxis(input_axes[k], 0);
  Step last = Scan(node, inputs, states,
                   ForEach(node, "scan_input_directions", scanned));
  const Ints axes = ForEach(node, "scan_output_axes", last.outputs.size());
  const Ints prepends =
      ForEach(node, "scan_output_directions", last.outputs.size());
  for (size_t k = 0; k < axes.size(); ++k) {
    Array& output = last.outputs[k];
    output = (prepends[k] != 0 ? output.Flip(0) : output).MoveAxis(0, axes[k]);
  }
  node.SetOutputs(Joined(last.state, last.outputs));
}

const bool kRegistered =
    RegisterImporters("control flow", {
                                          {"If", 1, ImportIf},
                                          {"Loop", 1, ImportLoop},
                                          {"Scan", 8, ImportScan},
                                      });

}  // namespace

}  // namespace weft::onnx_import
