// Makes the shapes of several arrays fit: by proof where their symbols allow
// it, and otherwise by a check at run time.

#include <algorithm>
#include <utility>

#include "ir/algebra/polynomial.h"
#include "ir/op.h"
#include "ir/walk.h"
#include "ops/array.h"
#include "ops/formula/builder.h"
#include "ops/formula/errors.h"
#include "ops/formula/known_values.h"

namespace weft::formula {
namespace {

bool SurelyDiffer(const Dim& a, const Dim& b) {
  return AsInt(Simplify(Eq(a, b))) == 0;
}

int Complexity(const Dim& dim) {
  int nodes = 0;
  Walk(dim, [&](const Expr& part) { nodes += part.Is<IntConst>() ? 0 : 1; });
  return nodes;
}

// `x`, with each of its first axes either 1 or the extent in `dims` to which it
// broadcasts. `dims` ends at the axis `end`.
Array Stretched(Array x, const Dims& dims, int64_t end) {
  Dims checked = x.dims();
  for (int64_t axis = 0; axis < end; ++axis) {
    const Dim own = checked[axis];
    const Dim& wanted = dims[dims.size() - end + axis];
    if (AsInt(own) == 1 || SameDimension(own, wanted)) continue;
    checked[axis] = wanted;
    if (SurelyDiffer(own, 1) || AsInt(wanted) == 1 ||
        Builder::MustBeEqual(own, wanted))
      continue;
    x = x.Slice(axis, 0, wanted, Min(own - 1, 1));
  }
  return x.OfShape(checked);
}

}  // namespace

Array Array::OfShape(const Dims& dims) const {
  const std::vector<Expr> wanted = ToExprs(dims);
  if (SameDimensions(DimsOf(tensor_), wanted)) return *this;
  if (!std::ranges::equal(this->dims(), dims, std::not_fn(SurelyDiffer))) {
    Fail("expected the shape ", Format(dims), ", but got ",
         Format(this->dims()));
  }
  Dims extents;
  for (const Dim& dim : dims) extents.push_back(Extent(dim));
  return Array(Builder::Current().BindAs(tensor_, ToExprs(extents)));
}

Dim Simpler(const Dim& a, const Dim& b) {
  return Complexity(b) < Complexity(a) ? b : a;
}

Dims BroadcastShapes(const std::vector<Dims>& shapes) {
  Dims result;
  for (const Dims& shape : shapes) {
    if (shape.size() > result.size())
      result.insert(result.begin(), shape.size() - result.size(), 1);
    const Dims before = result;
    for (size_t i = 0; i < shape.size(); ++i) {
      Dim& dim = result[result.size() - shape.size() + i];
      if (AsInt(shape[i]) == 1 || SameDimension(dim, shape[i])) continue;
      if (AsInt(dim) == 1) {
        dim = shape[i];
      } else if (AsInt(dim) && AsInt(shape[i])) {
        Fail("cannot broadcast ", Format(before), " with ", Format(shape));
      } else {
        dim = Builder::Current().Broadcast(dim, shape[i]);
      }
    }
  }
  return result;
}

Array Array::BroadcastTo(const Dims& dims) const {
  Dims extents;
  for (const Dim& dim : dims) extents.push_back(Extent(dim));
  if (rank() > std::ssize(dims))
    Fail("cannot broadcast ", Format(this->dims()), " to ", Format(dims));
  for (int64_t axis = 0; axis < rank(); ++axis) {
    const Expr fits = Simplify(Or(
        Eq(dim(axis), 1), Eq(dim(axis), extents[dims.size() - rank() + axis])));
    if (AsInt(fits) != 1)
      Require(fits, absl::StrCat("cannot broadcast ", Format(this->dims()),
                                 " to ", Format(extents)));
  }
  const Array x = Stretched(*this, extents, rank());
  if (SameDimensions(DimsOf(x.expr()), ToExprs(extents))) return x;
  return CallOf("broadcast_to", {x.expr(), Shape(ToExprs(extents))});
}

Array Apply(std::string_view op, Arrays operands, List<Attribute> attributes) {
  const OpDefinition* const definition = FindOp(op);
  if (definition == nullptr) Fail("there is no op named ", op);
  if (!std::ranges::all_of(operands, &Array::operator bool))
    Fail("an operand of ", op, " is left out");
  if (operands.size() > 1 && definition->pattern == OpPattern::kElementwise) {
    std::vector<Dims> shapes;
    for (const Array& operand : operands) shapes.push_back(operand.dims());
    const Dims dims = BroadcastShapes(shapes);
    for (Array& operand : operands)
      operand = Stretched(operand, dims, operand.rank());
  }
  std::vector<Expr> args;
  for (const Array& operand : operands) args.push_back(operand.expr());
  return CallOf(op, args, attributes);
}

Array Concat(Arrays parts, int64_t axis) {
  axis = AxisAmong(axis, parts[0].rank());
  Dims dims = parts[0].dims();
  for (const Array& part : parts) {
    for (int64_t d = 0; d < std::min(part.rank(), parts[0].rank()); ++d)
      dims[d] = Simpler(dims[d], part.dim(d));
  }
  for (Array& part : parts) {
    dims[axis] = part.OfRank(parts[0].rank(), "each part").dim(axis);
    part = part.OfShape(dims);
  }
  if (parts.size() == 1) return parts[0];
  const Array whole = Apply("concat", parts, {{"axis", Index(axis)}});
  dims[axis] = Extent(whole.dim(axis));
  return whole.OfShape(dims);
}

std::pair<Array, Array> MatchedForMatmul(Array a, Array b) {
  if (a.rank() > 0 && b.rank() > 0) {
    const Dims batch = BroadcastShapes({a.dims(0, -2), b.dims(0, -2)});
    a = Stretched(a, batch, std::ssize(a.dims(0, -2)));
    b = Stretched(b, batch, std::ssize(b.dims(0, -2)));
    Dims left = a.dims();
    Dims right = b.dims();
    Dim& inner = right[b.dims(0, -2).size()];
    if (!SurelyDiffer(left.back(), inner))
      left.back() = inner = Simpler(left.back(), inner);
    a = a.OfShape(left);
    b = b.OfShape(right);
  }
  return {a, b};
}

Array Matmul(const Array& a, const Array& b, List<Attribute> attributes) {
  const auto [left, right] = MatchedForMatmul(a, b);
  return Apply("matmul", {left, right}, attributes);
}

}  // namespace weft::formula
