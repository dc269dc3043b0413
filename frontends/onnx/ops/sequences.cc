// Sequences and optionals.

#include <cstdint>
#include <variant>
#include <vector>

#include "frontends/onnx/control_flow.h"
#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/values/carried_values.h"

namespace weft::onnx_import {
namespace {

// Past this, code for each item would cost more to compile than it saves.
constexpr int64_t kMostItemsListed = 128;

Sequence SequenceInput(NodeImporter& node) {
  return node.AnyInput(0).AsSequence();
}

// Input `index` as a position below `end`, where -1 is that of the last item.
Dim PositionInput(NodeImporter& node, size_t index, const Dim& length,
                  const Dim& end) {
  const Dim given = node.IntegerInput(index);
  Require(And(Ge(given, 0 - length), Lt(given, end)),
          "the position is out of range for the sequence");
  return Extent(Choose(Lt(given, 0), given + length, given));
}

void ImportSequenceEmpty(NodeImporter& node) {
  node.SetOutput(Sequence(node.TypeAttribute("dtype", DType::kF32), {}));
}

void ImportSequenceConstruct(NodeImporter& node) {
  node.SetOutput(Sequence(node.Input(0).dtype(), node.InputsFrom(0)));
}

void ImportSequenceLength(NodeImporter& node) {
  node.SetOutput(Array::Of(SequenceInput(node).length()));
}

void ImportSequenceAt(NodeImporter& node) {
  const Sequence all = SequenceInput(node);
  node.SetOutput(all.At(PositionInput(node, 1, all.length(), all.length())));
}

void ImportSequenceInsert(NodeImporter& node) {
  const Sequence all = SequenceInput(node);
  const Dim length = all.length();
  const Dim at = node.OptionalInput(2)
                     ? PositionInput(node, 2, length, length + 1)
                     : length;
  node.SetOutput(
      Sequence::Joined({all.Part(0, at), Sequence(all.dtype(), {node.Input(1)}),
                        all.Part(at, length - at)}));
}

void ImportSequenceErase(NodeImporter& node) {
  const Sequence all = SequenceInput(node);
  const Dim length = all.length();
  Require(Gt(length, 0), "the sequence is empty");
  const Dim at = node.OptionalInput(1) ? PositionInput(node, 1, length, length)
                                       : Extent(length - 1);
  node.SetOutput(
      Sequence::Joined({all.Part(0, at), all.Part(at + 1, length - at - 1)}));
}

// The length of each part, as a list.
Array PartLengths(const Array& given, const Dim& extent) {
  if (given.rank() > 0) {
    const Array lengths = given.OfRank(1, "the lengths").Cast(DType::kI64);
    Require((lengths >= 0).ReduceAll("min").Element(), "a length is negative");
    Require(Eq(lengths.ReduceAll("sum").Element(), extent),
            "the parts do not add up to the axis");
    return lengths;
  }
  const Dim most = Extent(given.Element());
  Require(Gt(most, 0), "the length of a part must be positive");
  return Minimum(extent - (Array::Iota(CeilDiv(extent, most)) * most), most);
}

void ImportSplitToSequence(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t axis = AxisAmong(node.Int("axis", 0), x.rank());
  const Array given = node.OptionalInput(1);
  // ONNX Runtime takes a length of 1 as it does none.
  const bool squeezes =
      !node.Flag("keepdims", true) &&
      (!given || (given.rank() == 0 && node.Assume(Eq(given.Element(), 1),
                                                   "the parts have length 1")));
  const Array lengths =
      PartLengths(given ? given : Array::Of(Dim(1)), x.dim(axis));
  const int64_t count = AsInt(lengths.size()).value_or(INT64_MAX);
  if (count > kMostItemsListed) {
    const Sequence parts = Sequence::Split(x, axis, lengths);
    return node.SetOutput(squeezes ? parts.Squeezed(axis) : parts);
  }
  Arrays parts;
  Dim start = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Dim length = given ? Extent(lengths.Element(i)) : Dim(1);
    const Array part = x.Slice(axis, start, length);
    parts.push_back(squeezes ? part.Squeeze(axis) : part);
    start = Extent(start + length);
  }
  node.SetOutput(Sequence(x.dtype(), parts));
}

void ImportConcatFromSequence(NodeImporter& node) {
  const Sequence all = SequenceInput(node);
  const auto axis = node.Required<int64_t>("axis");
  node.SetOutput(node.Flag("new_axis") ? all.Stacked(axis)
                                       : all.Concatenated(axis));
}

// The body gets an item of each sequence, and each tensor whole.
void ImportSequenceMap(NodeImporter& node) {
  const Dim length = SequenceInput(node).length();
  const auto once = [&](const Dim& i, const Arrays& /*state*/) {
    GraphValues args = node.AnyInputsFrom(0);
    for (GraphValue& arg : args) {
      if (arg.type().kind != ValueType::Kind::kSequence) continue;
      Require(Eq(arg.AsSequence().length(), length),
              "the sequences differ in length");
      arg = arg.AsSequence().At(i);
    }
    GraphValues items;
    for (const Array& item : AsArrays(node.CallGraph("body", args, i)))
      items.emplace_back(Sequence(item.dtype(), {item}));
    return items;
  };
  CarriedValues results;
  const Step last = CarriedValues::UntilSettled([&] {
    return Iterate(length, {}, [&](const Dim& i, const Arrays& state) {
      return Step{.state = {}, .pieces = results.Flatten(once(i, state))};
    });
  });
  node.SetAnyOutputs(results.Rebuild(last.pieces));
}

GraphValue StandIn(const ModelPort& declared) {
  const ValueType type = Check(declared.type);
  if (type.key != nullptr || !type.element->is_plain())
    Unsupported("an empty optional of ", type.ToString());
  if (type.kind == ValueType::Kind::kSequence)
    return Sequence(type.element->dtype, {});
  Dims dims;
  for (const ModelDimension& dim :
       declared.dims.value_or(std::vector<ModelDimension>()))
    dims.emplace_back(
        std::holds_alternative<int64_t>(dim) ? std::get<int64_t>(dim) : 0);
  return Array::Of(0.0, type.element->dtype).BroadcastTo(dims);
}

void ImportOptional(NodeImporter& node) {
  if (const GraphValue held = node.OptionalAnyInput(0)) {
    node.Find<ModelPort>("type");
    return node.SetOutput(held.AsOptional());
  }
  GraphValue empty = StandIn(node.Required<ModelPort>("type"));
  empty.is_present = Array::Of(0.0, DType::kBool);
  node.SetOutput(empty);
}

void ImportOptionalHasElement(NodeImporter& node) {
  const GraphValue given = node.OptionalAnyInput(0);
  node.SetOutput(given ? given.AsOptional().is_present
                       : Array::Of(0.0, DType::kBool));
}

void ImportOptionalGetElement(NodeImporter& node) {
  node.SetOutput(node.AnyInput(0).Held());
}

const bool kRegistered =
    RegisterImporters("sequences and optionals",
                      {
                          {"ConcatFromSequence", 11, ImportConcatFromSequence},
                          {"Optional", 15, ImportOptional},
                          {"OptionalGetElement", 15, ImportOptionalGetElement},
                          {"OptionalHasElement", 15, ImportOptionalHasElement},
                          {"SequenceAt", 11, ImportSequenceAt},
                          {"SequenceConstruct", 11, ImportSequenceConstruct},
                          {"SequenceEmpty", 11, ImportSequenceEmpty},
                          {"SequenceErase", 11, ImportSequenceErase},
                          {"SequenceInsert", 11, ImportSequenceInsert},
                          {"SequenceLength", 11, ImportSequenceLength},
                          {"SequenceMap", 17, ImportSequenceMap},
                          {"SplitToSequence", 11, ImportSplitToSequence},
                      });

}  // namespace
}  // namespace weft::onnx_import
