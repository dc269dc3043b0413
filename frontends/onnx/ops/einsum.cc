// Einsum, as matrix products taken from left to right.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

// An array with a label for each axis: a letter, or for an axis of the
// ellipsis, its distance from the ellipsis's end.
struct Term {
  Array array;
  std::string labels;

  int64_t AxisOf(char label) const {
    return static_cast<int64_t>(labels.find(label));
  }
  Array InOrder(std::string_view order) const {
    Ints axes;
    for (const char label : order) axes.push_back(AxisOf(label));
    return array.Transpose(axes);
  }
  Dims DimsOf(std::string_view some) const {
    Dims dims;
    for (const char label : some) dims.push_back(array.dim(AxisOf(label)));
    return dims;
  }
};

// The labels of `all` that are, or are not, in `others`.
std::string Those(std::string all, std::string_view others,
                  bool are_in = true) {
  std::erase_if(all, [&](char label) {
    return (others.find(label) != std::string::npos) != are_in;
  });
  return all;
}

std::string Ellipsis(int64_t rank) {
  std::string labels;
  for (; rank > 0; --rank) labels.push_back(static_cast<char>(rank));
  return labels;
}

std::string ReadLabels(std::string_view text, int64_t ellipsis_rank) {
  const std::vector<std::string> parts =
      absl::StrSplit(text, absl::MaxSplits("...", 1));
  for (const std::string& part : parts) {
    if (!std::ranges::all_of(part, absl::ascii_isalpha))
      Fail("the term ", Quote(text),
           " must be letters and at most one ellipsis");
  }
  return parts.size() == 1 ? parts[0]
                           : parts[0] + Ellipsis(ellipsis_rank) + parts[1];
}

// A label that a term repeats stands for a diagonal.
Term WithoutRepeats(Term term) {
  for (const char label : std::string(term.labels)) {
    const int64_t first = term.AxisOf(label);
    const auto last = static_cast<int64_t>(term.labels.rfind(label));
    if (first == last) continue;
    const Array moved = term.array.MoveAxis(last, -1).MoveAxis(first, -2);
    const Dim side = moved.dim(-1);
    const Array flat = moved.OfShape(Join({moved.dims(0, -2), {side, side}}))
                           .Reshape(Join({moved.dims(0, -2), {side * side}}));
    term = {flat.Slice(-1, 0, side, side + 1),
            term.labels.erase(last, 1).erase(first, 1) + label};
  }
  return term;
}

Term Keeping(const Term& term, std::string_view needed) {
  Ints axes;
  for (const char label : Those(term.labels, needed, false))
    axes.push_back(term.AxisOf(label));
  return {term.array.Reduce("sum", axes, /*keep_dims=*/false),
          Those(term.labels, needed)};
}

Term Contract(const Term& left, const Term& right, const std::string& needed) {
  const Term a = Keeping(left, needed + right.labels);
  const Term b = Keeping(right, needed + left.labels);
  const std::string shared = Those(a.labels, b.labels);
  const std::string batch = Those(shared, needed);
  const std::string inner = Those(shared, needed, false);
  const std::string rows = Those(a.labels, shared, false);
  const std::string columns = Those(b.labels, shared, false);
  const Dims depth = BroadcastShapes({a.DimsOf(inner), b.DimsOf(inner)});
  const Array x = a.InOrder(batch + rows + inner)
                      .BroadcastTo(Join({a.DimsOf(batch + rows), depth}));
  const Array y =
      b.InOrder(batch + inner + columns)
          .BroadcastTo(Join({b.DimsOf(batch), depth, b.DimsOf(columns)}));
  const Array product = Matmul(
      x.Reshape(
          Join({a.DimsOf(batch), {Product(a.DimsOf(rows)), Product(depth)}})),
      y.Reshape(Join(
          {b.DimsOf(batch), {Product(depth), Product(b.DimsOf(columns))}})));
  return {product.Reshape(
              Join({product.dims(0, -2), a.DimsOf(rows), b.DimsOf(columns)})),
          batch + rows + columns};
}

// Without an arrow, the result has the letters that stand once, in order.
std::string ImplicitResult(const std::string& operands) {
  std::string letters = operands;
  std::erase_if(letters, [&](char c) {
    return !absl::ascii_isalpha(c) || std::ranges::count(operands, c) > 1;
  });
  std::ranges::sort(letters);
  return "..." + letters;
}

void ImportEinsum(NodeImporter& node) {
  const std::string equation =
      absl::StrReplaceAll(node.Required<std::string>("equation"), {{" ", ""}});
  const std::vector<std::string> sides =
      absl::StrSplit(equation, absl::MaxSplits("->", 1));
  const std::vector<std::string> texts = absl::StrSplit(sides[0], ',');
  const Arrays inputs = node.InputsFrom(0);
  if (texts.size() != inputs.size())
    Fail("the equation has ", texts.size(), " operands, but the node ",
         inputs.size());
  std::vector<Term> terms;
  int64_t ellipsis_rank = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const int64_t unnamed =
        inputs[i].rank() - std::ssize(ReadLabels(texts[i], 0));
    const std::string labels = ReadLabels(texts[i], unnamed);
    terms.push_back(WithoutRepeats(
        {inputs[i]
             .OfRank(std::ssize(labels), "the term " + Quote(texts[i]))
             .Widened(),
         labels}));
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
  }
  const std::string result = ReadLabels(
      sides.size() > 1 ? sides[1] : ImplicitResult(sides[0]), ellipsis_rank);
  Term total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    std::string needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later)
      needed += terms[later].labels;
    total = Contract(total, terms[i], needed);
  }
  total = Keeping(total, result);
  if (total.labels.size() != result.size())
    Fail("the result of ", Quote(equation),
         " repeats a label, or has one that no operand has");
  node.SetOutput(total.InOrder(result).Cast(inputs[0].dtype()));
}

const bool kRegistered =
    RegisterImporters("matrices", {{"Einsum", 12, ImportEinsum}});

}  // namespace

}  // namespace weft::onnx_import
