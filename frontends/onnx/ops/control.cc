// If, Loop and Scan.

#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frontends/onnx/control_flow.h"
#include "frontends/onnx/file/node_order.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/values/carried_values.h"

namespace weft::onnx_import {
namespace {

template <class Values>
Values Part(const Values& all, size_t begin, size_t end) {
  if (begin > all.size() || (end != SIZE_MAX && end > all.size()))
    Fail("the body has too few outputs");
  return {all.begin() + static_cast<ptrdiff_t>(begin),
          all.begin() + static_cast<ptrdiff_t>(std::min(end, all.size()))};
}

template <class Values = Arrays>
Values Joined(Values first, const Values& second) {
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
  const Expr condition = AsCondition(node.Input(0)).Element();
  const auto branch = [&](bool holds) {
    return node.CallGraph(holds ? "then_branch" : "else_branch", {});
  };
  const auto only_one = [&] {
    return branch(node.Assume(condition, "the condition holds"));
  };
  if (AsInt(Simplify(condition))) return node.SetAnyOutputs(only_one());
  try {
    CarriedValues results;
    node.SetAnyOutputs(results.Rebuild(CarriedValues::UntilSettled([&] {
      return Branch(
          condition, [&] { return results.Flatten(branch(true)); },
          [&] { return results.Flatten(branch(false)); });
    })));
  } catch (const CarriedValues::RanksDiffer&) {
    node.SetAnyOutputs(only_one());
  }
}

// Whether all that the body does with a value of its state is to append to it.
bool OnlyAppends(const ModelGraph& body, size_t position) {
  if (2 + position >= body.inputs.size() || 1 + position >= body.outputs.size())
    return false;
  std::string name = body.inputs[2 + position].name;
  for (const ModelNode& node : body.nodes) {
    const auto uses = std::ranges::count(ValuesReadBy(node), name);
    if (uses == 0) continue;
    const bool appends = node.FullType() == "SequenceInsert" &&
                         (node.inputs.size() < 3 || node.inputs[2].empty());
    if ((!appends && node.FullType() != "Identity") || node.outputs.empty() ||
        std::ranges::count(body.outputs, name, &ModelPort::name) > 0 ||
        std::ranges::count_if(body.nodes, [&](const ModelNode& other) {
          return std::ranges::count(ValuesReadBy(other), name) > 0;
        }) > 1)
      return false;
    name = node.outputs[0];
  }
  return name == body.outputs[1 + position].name &&
         std::ranges::count(body.outputs, name, &ModelPort::name) == 1;
}

// The state of a Loop. A sequence that only grows is not carried, as each step
// would copy it. The body gets an empty one, and the pieces are joined at the
// end.
class LoopState {
 public:
  LoopState(GraphValues initial, const ModelGraph& body)
      : initial_(std::move(initial)) {
    for (size_t i = 0; i < initial_.size(); ++i) {
      const ValueType type = initial_[i].type();
      grows_.push_back(type.kind == ValueType::Kind::kSequence &&
                       !type.is_optional && OnlyAppends(body, i));
    }
  }

  size_t size() const { return initial_.size(); }
  Arrays Initial() { return carried_.Flatten(Those(/*grow=*/false, initial_)); }

  GraphValues Enter(const Arrays& arrays) const {
    return Merged(arrays, [](const Sequence& first) {
      return Sequence(first.dtype(), {});
    });
  }

  Step Leave(const GraphValues& next) {
    return {.state = carried_.Flatten(Those(/*grow=*/false, next)),
            .pieces = appended_.Flatten(Those(/*grow=*/true, next))};
  }

  GraphValues Final(const Step& last) const {
    const GraphValues appended = appended_.Rebuild(last.pieces);
    size_t next = 0;
    return Merged(last.state, [&](const Sequence& first) {
      return Sequence::Joined({first, appended[next++].AsSequence()});
    });
  }

 private:
  GraphValues Those(bool grow, const GraphValues& all) const {
    GraphValues some;
    for (size_t i = 0; i < all.size(); ++i) {
      if (grows_[i] == grow) some.push_back(all[i]);
    }
    return some;
  }

  GraphValues Merged(
      const Arrays& arrays,
      absl::FunctionRef<Sequence(const Sequence& first)> grown) const {
    GraphValues all = carried_.Rebuild(arrays);
    for (ptrdiff_t i = 0; i < std::ssize(initial_); ++i) {
      if (grows_[i])
        all.insert(all.begin() + i, grown(initial_[i].AsSequence()));
    }
    return all;
  }

  GraphValues initial_;
  std::vector<bool> grows_;
  CarriedValues carried_;
  CarriedValues appended_;
};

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
  LoopState state(node.AnyInputsFrom(2), *node.Required<Subgraph>("body"));
  const auto once = [&](const Dim& i, const Arrays& arrays) {
    const GraphValues all = node.CallGraph(
        "body", Joined<GraphValues>({Array::Of(i), holds}, state.Enter(arrays)),
        i);
    Step step = state.Leave(Part(all, 1, 1 + state.size()));
    step.outputs = AsArrays(Part(all, 1 + state.size(), SIZE_MAX));
    if (condition) step.goes_on = AsCondition(all[0].AsArray());
    return step;
  };
  try {
    const Step last = CarriedValues::UntilSettled(
        [&] { return Iterate(count, state.Initial(), once); });
    node.SetAnyOutputs(Joined<GraphValues>(
        state.Final(last), {last.outputs.begin(), last.outputs.end()}));
  } catch (const CarriedValues::RanksDiffer&) {
    Unsupported("a rank that differs between the steps of a loop");
  }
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
        GraphValues args(state.begin(), state.end());
        for (size_t k = 0; k < scanned.size(); ++k)
          args.push_back(scanned[k].At(
              0, goes_backwards[k] != 0 ? Dim(count - 1 - i) : i));
        const Arrays all = AsArrays(node.CallGraph("body", args, i));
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
