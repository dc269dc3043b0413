// Ops that change a tensor's shape, or the order of its axes, or repeat it.

#include <algorithm>
#include <optional>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "ir/algebra/polynomial.h"
#include "ir/free_variables.h"
#include "ir/type_lattice.h"

namespace weft::onnx_import {
namespace {

// The extent that makes `rest` as large as `from`. A dimension that is a sum,
// such as h - 2, cancels only against itself.
Dim OpenExtent(Dims from, Dims rest) {
  std::erase_if(rest, [&](const Dim& dim) {
    const auto same = std::ranges::find_if(
        from, [&](const Dim& other) { return SameDimension(dim, other); });
    if (same == from.end() || AsInt(dim)) return false;
    from.erase(same);
    return true;
  });
  if (AsInt(Product(rest)) == 0)
    Fail("the shape has both -1 and a dimension of 0");
  return FloorDiv(Product(from), Product(rest));
}

bool IsProved(const Expr& condition) { return AsInt(Simplify(condition)) == 1; }

// Whether `dim` is 0 whenever `entry` is, as one is a multiple of the other.
bool VanishesWith(const Dim& dim, const Dim& entry) {
  const Polynomial a = Polynomial::Of(dim);
  const Polynomial b = Polynomial::Of(entry);
  const std::optional<Polynomial> factor = b.ExactlyDividedBy(a);
  return SameDimension(dim, entry) || a.ExactlyDividedBy(b) ||
         (factor && factor->AsConstant());
}

// Whether `entry` is a formula of the symbols in the shape of `x`.
bool FollowsFromShape(const Dim& entry, const Array& x) {
  const std::vector<Var> symbols = FreeVariables(Shape(ToExprs(x.dims())));
  return IsDimension(entry) && !AsInt(entry) &&
         std::ranges::all_of(FreeVariables(entry), [&](const Var& var) {
           return std::ranges::count(symbols, var) > 0;
         });
}

// For each entry of a shape, the condition that it is the -1 which is inferred.
std::vector<Expr> OpenEntries(const Array& x, const Dims& given) {
  // Where a number is the -1, or the entries account for every element as they
  // stand, a formula is an extent.
  const bool is_settled =
      std::ranges::any_of(given, [](const Dim& e) { return AsInt(e) == -1; }) ||
      SameDimension(Product(given), x.size());
  std::vector<Expr> are_open;
  Dim count = 0;
  for (const Dim& entry : given) {
    const bool is_extent = is_settled && IsDimension(entry) && !AsInt(entry);
    Require(Ge(entry, is_extent ? 0 : -1),
            "the shape has a negative entry other than one -1");
    are_open.push_back(is_extent ? Expr(Bool(false)) : Simplify(Eq(entry, -1)));
    count = count + CastTo(DType::kIndex, are_open.back());
  }
  Require(Le(count, 1), "the shape has more than one -1");
  return are_open;
}

// `entry`, or the extent of that axis of `x` if it is 0.
Dim WithZeroCopied(NodeImporter& node, const Dim& entry, const Array& x,
                   int64_t axis) {
  if (IsProved(Ne(entry, 0))) return entry;
  if (axis >= x.rank()) {
    Require(Ne(entry, 0), absl::StrCat("the shape copies axis ", axis, " of ",
                                       Format(x.dims())));
    return entry;
  }
  if (AsInt(entry) == 0) return x.dim(axis);
  if (IsDimension(entry) && VanishesWith(x.dim(axis), entry)) return entry;
  // A choice would give a symbol that is unlike the other shapes' own, and
  // nothing after it would fuse.
  if (node.feeds_product() && FollowsFromShape(entry, x)) {
    UnsupportedUnless(
        Or(Ne(entry, 0), Eq(x.dim(axis), 0)),
        absl::StrCat("Reshape before a product, where ", Format({entry}),
                     " is 0 and so copies axis ", axis, " of ",
                     Format(x.dims()), "; fix the dimensions with --dim"));
    return entry;
  }
  return Choose(Eq(entry, 0), x.dim(axis), entry);
}

void ImportReshape(NodeImporter& node) {
  const Array x = node.Input(0);
  const bool allows_zero = node.Since(14) && node.Flag("allowzero");
  const Dims given = node.ListInput(1, "shape");
  const std::vector<Expr> are_open = OpenEntries(x, given);
  Dims dims;
  for (int64_t d = 0; d < std::ssize(given); ++d) {
    const Dim entry =
        allows_zero ? given[d] : WithZeroCopied(node, given[d], x, d);
    dims.push_back(Extent(Choose(are_open[d], Index(1), entry)));
  }
  const auto may_hold = [](const Expr& is_open) { return AsInt(is_open) != 0; };
  if (std::ranges::any_of(are_open, may_hold)) {
    const Dim open = OpenExtent(x.dims(), dims);
    for (size_t d = 0; d < dims.size(); ++d)
      dims[d] = Choose(are_open[d], open, dims[d]);
  }
  node.SetOutput(x.Reshape(dims));
}

void ImportFlatten(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t given = node.Int("axis", 1);
  const int64_t axis = given == x.rank() ? given : AxisAmong(given, x.rank());
  node.SetOutput(x.Reshape({Product(x.dims(0, axis)), Product(x.dims(axis))}));
}

// The rank must be known, so a symbolic dimension is assumed to stay or to go.
Dims AxesOfExtentOne(NodeImporter& node, const Array& x) {
  Dims axes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (node.Assume(Eq(x.dim(axis), 1),
                    absl::StrCat("axis ", axis, " has the extent 1"),
                    /*is_rare=*/true))
      axes.emplace_back(axis);
  }
  return axes;
}

void ImportSqueeze(NodeImporter& node) {
  const Array x = node.Input(0);
  const std::optional<Dims> listed = node.FindList("axes", 13, 1);
  const AxisList axes(listed ? *listed : AxesOfExtentOne(node, x), x.rank());
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    Require(Or(Not(axes.Contains(axis)), Eq(x.dim(axis), 1)),
            absl::StrCat("axis ", axis, " of ", Format(x.dims()), " is not 1"));
  }
  node.SetOutput(x.Reshape(axes.RemoveFrom(x.dims())));
}

void ImportUnsqueeze(NodeImporter& node) {
  const Array x = node.Input(0);
  const Dims listed = node.RequiredList("axes", 13, 1);
  node.SetOutput(x.Reshape(
      AxisList(listed, x.rank() + std::ssize(listed)).InsertInto(x.dims())));
}

void ImportTranspose(NodeImporter& node) {
  const Array x = node.Input(0);
  Ints reversed = Count(0, x.rank());
  std::ranges::reverse(reversed);
  node.SetOutput(x.Transpose(node.Find<Ints>("perm").value_or(reversed)));
}

void ImportExpand(NodeImporter& node) {
  const Array x = node.Input(0);
  Dims dims = node.ListInput(1, "shape");
  for (Dim& dim : dims) dim = Extent(dim);
  node.SetOutput(x.BroadcastTo(BroadcastShapes({x.dims(), dims})));
}

void ImportTile(NodeImporter& node) {
  Array x = node.Input(0);
  const Dims repeats = node.ListInput(1, "repeats");
  x.OfRank(std::ssize(repeats), "the input");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Dim times = Extent(repeats[axis]);
    if (AsInt(times) == 1) continue;
    x = x.Unsqueeze(axis)
            .BroadcastTo(Join({x.dims(0, axis), {times}, x.dims(axis)}))
            .Reshape(Join(
                {x.dims(0, axis), {times * x.dim(axis)}, x.dims(axis + 1)}));
  }
  node.SetOutput(x);
}

void ImportDepthToSpace(NodeImporter& node) {
  const Array x = node.Input(0).OfRank(4, "the input");
  const int64_t block = node.Positive("blocksize");
  const Dim channels = FloorDiv(x.dim(1), block * block);
  const Array blocks =
      node.Since(11) && node.Choice("mode", {"DCR", "CRD"}) == "CRD"
          ? x.Reshape({x.dim(0), channels, block, block, x.dim(2), x.dim(3)})
                .Transpose({0, 1, 4, 2, 5, 3})
          : x.Reshape({x.dim(0), block, block, channels, x.dim(2), x.dim(3)})
                .Transpose({0, 3, 4, 1, 5, 2});
  node.SetOutput(
      blocks.Reshape({x.dim(0), channels, x.dim(2) * block, x.dim(3) * block}));
}

void ImportSpaceToDepth(NodeImporter& node) {
  const Array x = node.Input(0).OfRank(4, "the input");
  const int64_t block = node.Positive("blocksize");
  const Dim height = FloorDiv(x.dim(2), block);
  const Dim width = FloorDiv(x.dim(3), block);
  const bool keeps_channels_apart =
      node.Since(28) && node.Choice("mode", {"DCR", "CRD"}) == "CRD";
  node.SetOutput(
      x.Reshape({x.dim(0), x.dim(1), height, block, width, block})
          .Transpose(keeps_channels_apart ? Ints{0, 1, 3, 5, 2, 4}
                                          : Ints{0, 3, 5, 1, 2, 4})
          .Reshape({x.dim(0), x.dim(1) * (block * block), height, width}));
}

const bool kRegistered =
    RegisterImporters("reshapes", {
                                      {"DepthToSpace", 1, ImportDepthToSpace},
                                      {"Expand", 8, ImportExpand},
                                      {"Flatten", 1, ImportFlatten},
                                      {"Reshape", 5, ImportReshape},
                                      {"SpaceToDepth", 1, ImportSpaceToDepth},
                                      {"Squeeze", 1, ImportSqueeze},
                                      {"Tile", 6, ImportTile},
                                      {"Transpose", 1, ImportTranspose},
                                      {"Unsqueeze", 1, ImportUnsqueeze},
                                  });

}  // namespace

}  // namespace weft::onnx_import
