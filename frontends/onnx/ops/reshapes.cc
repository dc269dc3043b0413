// Ops that change a tensor's shape, or the order of its axes.

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "ir/arithmetic.h"
#include "ir/ops/type_rules.h"
#include "ir/polynomial.h"
#include "ir/text/printer.h"

namespace weft::onnx_import {
namespace {

// The extent that makes `dims`, which has 1 in its place, as large as `from`.
Expr OpenExtent(NodeImporter& node, List<Expr> from, List<Expr> dims) {
  const Polynomial size = Polynomial::Of(Product(from));
  const Polynomial rest = Polynomial::Of(Product(dims));
  if (const auto quotient = size.ExactlyDividedBy(rest)) {
    return quotient->ToExpr();
  }
  // A dimension that is a sum, such as h - 2, cancels only against itself.
  std::vector<Expr> left(from.begin(), from.end());
  std::vector<Expr> unmatched;
  for (const Expr& dim : dims) {
    const auto same = std::ranges::find_if(
        left, [&](const Expr& other) { return SameDimension(dim, other); });
    if (same == left.end() || AsInt(dim)) {
      unmatched.push_back(dim);
    } else {
      left.erase(same);
    }
  }
  const auto quotient =
      Polynomial::Of(Product(left))
          .ExactlyDividedBy(Polynomial::Of(Product(unmatched)));
  if (quotient) return quotient->ToExpr();
  if (!size.AsConstant() && rest.AsConstant() != 0) {
    node.Unsupported("Reshape whose -1 may not divide evenly");
  }
  node.Fail("cannot divide ", FormatDims(from), " into parts of size ",
            Print(CanonicalDimension(Product(dims))));
}

void ImportReshape(NodeImporter& node) {
  const Expr x = node.Input(0);
  const List<Expr> from = DimsOf(x);
  const bool allows_zero = node.opset() >= 14 && node.Flag("allowzero");
  std::vector<Expr> dims = node.DimsInput(1, "shape");
  std::optional<size_t> open;
  for (size_t d = 0; d < dims.size(); ++d) {
    if (AsInt(dims[d]) == -1) {
      if (open) node.Fail("the shape has more than one -1");
      open = d;
      dims[d] = Index(1);
    } else if (AsInt(dims[d]) == 0 && !allows_zero) {
      if (d >= from.size()) {
        node.Fail("the shape copies axis ", d, " of ", FormatDims(from));
      }
      dims[d] = from[d];
    }
  }
  if (open) dims[*open] = OpenExtent(node, from, dims);
  node.SetOutput(node.Reshape(x, dims));
}

void ImportFlatten(NodeImporter& node) {
  const Expr x = node.Input(0);
  const List<Expr> dims = DimsOf(x);
  const int64_t given = node.Int("axis", 1);
  const size_t axis = given == std::ssize(dims)
                          ? dims.size()
                          : node.Check(ResolveAxis(given, dims.size()));
  node.SetOutput(node.Reshape(
      x, {Product(dims.first(axis)), Product(dims.subspan(axis))}));
}

void ImportSqueeze(NodeImporter& node) {
  const Expr x = node.Input(0);
  const List<Expr> from = DimsOf(x);
  auto axes = node.opset() >= 13 ? node.OptionalIntsInput(1, "axes")
                                 : node.Ints("axes");
  if (axes) axes = node.Check(ResolveAxes(*axes, from.size()));
  std::vector<Expr> dims;
  for (int64_t d = 0; d < std::ssize(from); ++d) {
    const bool may_go = !axes || std::ranges::count(*axes, d) > 0;
    const std::optional<int64_t> extent = AsInt(from[d]);
    if (may_go && !extent) node.Unsupported("Squeeze of a symbolic dimension");
    if (may_go && extent == 1) continue;
    if (may_go && axes) {
      node.Fail("axis ", d, " of ", FormatDims(from), " is not 1");
    }
    dims.push_back(from[d]);
  }
  node.SetOutput(node.Reshape(x, dims));
}

void ImportUnsqueeze(NodeImporter& node) {
  const Expr x = node.Input(0);
  const std::vector<int64_t> given =
      node.opset() >= 13 ? node.IntsInput(1, "axes")
                         : node.Required<std::vector<int64_t>>("axes");
  std::vector<Expr> dims(DimsOf(x).size() + given.size());
  for (const int64_t axis : node.Check(ResolveAxes(given, dims.size()))) {
    dims[axis] = Index(1);
  }
  const Expr* next = DimsOf(x).begin();
  for (Expr& dim : dims) {
    if (!dim) dim = *next++;
  }
  node.SetOutput(node.Reshape(x, dims));
}

void ImportTranspose(NodeImporter& node) {
  const Expr x = node.Input(0);
  std::vector<int64_t> reversed(DimsOf(x).size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  const Shape order = Shape::Of(node.Ints("perm").value_or(reversed));
  node.SetOutput(node.Apply("transpose", {x}, {{"order", order}}));
}

void ImportExpand(NodeImporter& node) {
  const Expr x = node.Input(0);
  const std::vector<Expr> dims =
      node.Check(BroadcastDims(DimsOf(x), node.DimsInput(1, "shape")));
  node.SetOutput(node.Apply("broadcast_to", {x, Shape(dims)}));
}

const bool kRegistered = RegisterImporters({
    {"Expand", 8, ImportExpand},
    {"Flatten", 1, ImportFlatten},
    {"Reshape", 5, ImportReshape},
    {"Squeeze", 1, ImportSqueeze},
    {"Transpose", 1, ImportTranspose},
    {"Unsqueeze", 1, ImportUnsqueeze},
});

}  // namespace
}  // namespace weft::onnx_import
