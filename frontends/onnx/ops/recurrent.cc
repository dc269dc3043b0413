// RNN, GRU and LSTM, and ONNX Runtime's LSTM with quantised weights.

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "frontends/onnx/control_flow.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/ops/integer_products.h"
#include "frontends/onnx/ops/named_activations.h"

namespace weft::onnx_import {
namespace {

using Activation = std::function<Array(const Array&)>;

// Those of all directions. Each takes the next of the parameters that it has.
std::vector<Activation> ReadActivations(NodeImporter& node,
                                        const std::vector<std::string>& usual,
                                        int64_t directions) {
  std::vector<std::string> names = usual;
  if (directions == 2) names.insert(names.end(), usual.begin(), usual.end());
  const size_t needed = names.size();
  names = node.Find<std::vector<std::string>>("activations").value_or(names);
  if (names.size() < needed)
    Fail("expected ", needed, " activations, but got ", names.size());
  std::vector<double> alphas = node.ListOf<double>("activation_alpha");
  std::vector<double> betas = node.ListOf<double>("activation_beta");
  const auto next = [](std::vector<double>& given,
                       std::optional<float> otherwise) -> double {
    if (!otherwise || given.empty()) return otherwise.value_or(0);
    const double value = given.front();
    given.erase(given.begin());
    return value;
  };
  std::vector<Activation> activations;
  for (size_t i = 0; i < needed; ++i) {
    const NamedActivation& kind = NamedActivation::Find(names[i]);
    activations.emplace_back([kind, alpha = next(alphas, kind.first),
                              beta = next(betas, kind.second)](const Array& x) {
      return kind.apply(x, alpha, beta);
    });
  }
  return activations;
}

// The weights of input 1 or 2 for one direction, as [depth, width]. They have
// no scale if they are floats.
Quantized WeightsOf(NodeImporter& node, size_t input, int64_t directions,
                    int64_t direction, const Dim& width) {
  const Array all = node.Input(input).OfRank(3, "the weights");
  if (IsFloat(all.dtype())) {
    return {all.OfShape({directions, width, all.dim(2)})
                .Widened()
                .At(0, direction)
                .Transpose({1, 0})};
  }
  const size_t scales = 6 + (2 * input);
  return {all.OfShape({directions, all.dim(1), width}).At(0, direction),
          node.Input(scales).At(0, direction),
          node.Input(scales + 1).At(0, direction)};
}

Array Times(const Array& x, const Quantized& weights) {
  return weights.scale ? ScaledProduct(Quantized::Dynamically(x), weights)
                       : Matmul(x, weights.codes);
}

// The parts of one direction.
struct Layer {
  NodeImporter& node;
  int64_t direction;
  Dim hidden;
  Quantized recurrence;  // [hidden, gates * hidden]
  Array recurrence_bias;
  List<Activation> activations;
  std::optional<double> clip;

  Array Gate(const Array& all, int64_t first, int64_t count = 1) const {
    return all.Slice(-1, hidden * first, hidden * count);
  }
  Array Activated(size_t which, const Array& x) const {
    return activations[which](clip ? Clamp(x, -*clip, *clip) : x);
  }
  Array Recur(const Array& state, int64_t first, int64_t count) const {
    return Times(state, recurrence.Columns(hidden * first, hidden * count)) +
           Gate(recurrence_bias, first, count);
  }
};

// Gives the next state from the input's share of the gates, and the state.
using Cell = Arrays (*)(const Layer& layer, const Array& input,
                        const Arrays& state);

Arrays PlainCell(const Layer& layer, const Array& input, const Arrays& state) {
  return {layer.Activated(0, input + layer.Recur(state[0], 0, 1))};
}

Arrays GruCell(const Layer& layer, const Array& input, const Arrays& state) {
  const Array gates =
      layer.Activated(0, layer.Gate(input, 0, 2) + layer.Recur(state[0], 0, 2));
  const Array update = layer.Gate(gates, 0);
  const Array reset = layer.Gate(gates, 1);
  const Array recurred = layer.node.Flag("linear_before_reset")
                             ? reset * layer.Recur(state[0], 2, 1)
                             : layer.Recur(reset * state[0], 2, 1);
  const Array taken =
      (1 - update) * layer.Activated(1, layer.Gate(input, 2) + recurred);
  return {taken + (update * state[0])};
}

// The gates are in the order input, output, forget, cell.
Arrays LstmCell(const Layer& layer, const Array& input, const Arrays& state) {
  const Array all = input + layer.Recur(state[0], 0, 4);
  const Array peepholes = layer.node.OptionalInput(7);
  const auto gate = [&](int64_t which, const Array& cell) {
    const Array own = layer.Gate(all, which);
    return layer.Activated(
        0, peepholes
               ? own + (layer.Gate(peepholes.At(0, layer.direction).Widened(),
                                   which) *
                        cell)
               : own);
  };
  const Array admitted = gate(0, state[1]);
  const Array kept =
      (layer.node.Flag("input_forget") ? 1 - admitted : gate(2, state[1])) *
      state[1];
  const Array cell = kept + (admitted * layer.Activated(1, layer.Gate(all, 3)));
  const Array shown = gate(1, cell);
  return {shown * layer.activations[2](cell), cell};
}

// Gives the outputs of all steps, and then the last state. Past its length, a
// sequence keeps its state and gives zeros.
Arrays RunLayer(const Layer& layer, Cell cell, const Array& inputs,
                const Arrays& initial, bool goes_backwards) {
  const Dim steps = inputs.dim(0);
  const Array given = layer.node.OptionalInput(4);
  const Array lengths =
      given ? given.OfShape({inputs.dim(1)}).Cast(DType::kI64).Unsqueeze(1)
            : given;
  if (given)
    Require(((lengths >= 0) & (lengths <= steps)).ReduceAll("min").Element(),
            "a sequence length is out of range");
  const Step last =
      Iterate(steps, initial, [&](const Dim& i, const Arrays& state) {
        const Dim time = goes_backwards ? Dim(steps - 1 - i) : i;
        Arrays next = cell(layer, inputs.At(0, time), state);
        if (!lengths) return Step{next, {next[0]}};
        const Array is_live = lengths > time;
        const Array output = Where(is_live, next[0], 0);
        for (size_t k = 0; k < next.size(); ++k)
          next[k] = Where(is_live, next[k], state[k]);
        return Step{next, {output}};
      });
  Arrays results = last.state;
  results.insert(results.begin(),
                 goes_backwards ? last.outputs[0].Flip(0) : last.outputs[0]);
  return results;
}

void ImportRecurrent(NodeImporter& node, Cell cell, int64_t gates,
                     size_t states, const std::vector<std::string>& usual) {
  const std::string_view direction =
      node.Choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  const int64_t batch_axis = node.Since(14) && node.Flag("layout") ? 0 : 1;
  if (!node.Since(7)) node.Flag("output_sequence");
  const Array x = node.Input(0)
                      .OfRank(3, "the input")
                      .OfFloats()
                      .Widened()
                      .MoveAxis(batch_axis, 1);
  const Dim hidden = node.Has("hidden_size") ? Dim(node.Positive("hidden_size"))
                                             : node.Input(2).dim(-1);
  const Dim width = hidden * gates;
  const auto or_zeros = [&](const Array& given, const Dims& dims) {
    return given ? given.OfShape(dims).Widened()
                 : Array::Of(0.0, x.dtype()).BroadcastTo(dims);
  };
  const Array biases = or_zeros(node.OptionalInput(3), {directions, width * 2});
  const std::vector<Activation> activations =
      ReadActivations(node, usual, directions);
  std::vector<Arrays> outputs(1 + states);
  for (int64_t d = 0; d < directions; ++d) {
    const Layer layer = {
        node,
        d,
        hidden,
        WeightsOf(node, 2, directions, d, width),
        biases.At(0, d).Slice(0, width, width),
        List<Activation>(activations).subspan(d * usual.size()),
        node.Find<double>("clip")};
    Arrays initial;
    for (size_t k = 0; k < states; ++k) {
      const Array given = node.OptionalInput(5 + k);
      initial.push_back(or_zeros(given ? given.MoveAxis(batch_axis, 1) : given,
                                 {directions, x.dim(1), hidden})
                            .At(0, d));
    }
    const Array inputs = Times(x, WeightsOf(node, 1, directions, d, width)) +
                         biases.At(0, d).Slice(0, 0, width);
    const Arrays results = RunLayer(layer, cell, inputs, initial,
                                    d == 1 || direction == "reverse");
    for (size_t k = 0; k < results.size(); ++k)
      outputs[k].push_back(results[k].Unsqueeze(-3));
  }
  for (size_t k = 0; k < outputs.size(); ++k) {
    const Array all = Concat(outputs[k], -3).Cast(node.Input(0).dtype());
    node.SetOutput(batch_axis == 0 ? all.MoveAxis(-2, 0) : all, k);
  }
}

void ImportLstm(NodeImporter& node) {
  ImportRecurrent(node, LstmCell, 4, 2, {"Sigmoid", "Tanh", "Tanh"});
}

const bool kRegistered = RegisterImporters(
    "recurrent", {
                     {"GRU", 3,
                      [](NodeImporter& node) {
                        ImportRecurrent(node, GruCell, 3, 1,
                                        {"Sigmoid", "Tanh"});
                      }},
                     {"LSTM", 1, ImportLstm},
                     {"com.microsoft.DynamicQuantizeLSTM", 0, ImportLstm},
                     {"RNN", 1,
                      [](NodeImporter& node) {
                        ImportRecurrent(node, PlainCell, 1, 1, {"Tanh"});
                      }},
                 });

}  // namespace

}  // namespace weft::onnx_import
