// Ops that change a tensor's shape, or the order of its axes, or repeat it.

#include <algorithm>
#include <optional>

#include "frontends/onnx/node_importer.h"
#include "ir/polynomial.h"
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

// A dimension of another tensor is taken as it is: it cannot be -1, and if it
// is 0 the result is as empty as the input.
Expr HasValue(const Dim& entry, int64_t value) {
  return IsDimension(entry) && !AsInt(entry) ? Expr(Bool(false))
                                             : Eq(entry, value);
}

void ImportReshape(NodeImporter& node) {
  const Array x = node.Input(0);
  const bool allows_zero = node.Since(14) && node.Flag("allowzero");
  const Dims given = node.ListInput(1, "shape");
  Dims dims;
  Dim open_count = 0;
  for (int64_t d = 0; d < std::ssize(given); ++d) {
    Dim dim = Choose(HasValue(given[d], -1), Index(1), given[d]);
    const Expr copies = And(Bool(!allows_zero), HasValue(given[d], 0));
    if (d < x.rank()) {
      dim = Choose(copies, x.dim(d), dim);
    } else {
      Require(Not(copies), absl::StrCat("the shape copies axis ", d, " of ",
                                        Format(x.dims())));
    }
    dims.push_back(Extent(dim));
    open_count = open_count + CastTo(DType::kIndex, HasValue(given[d], -1));
  }
  Require(Le(open_count, 1), "the shape has more than one -1");
  if (AsInt(open_count) != 0) {
    const Dim open = OpenExtent(x.dims(), dims);
    for (size_t d = 0; d < dims.size(); ++d)
      dims[d] = Choose(HasValue(given[d], -1), open, dims[d]);
  }
  node.SetOutput(x.Reshape(dims));
}

void ImportFlatten(NodeImporter& node) {
  const Array x = node.Input(0);
  const int64_t given = node.Int("axis", 1);
  const int64_t axis = given == x.rank() ? given : AxisAmong(given, x.rank());
  node.SetOutput(x.Reshape({Product(x.dims(0, axis)), Product(x.dims(axis))}));
}

// The rank must be known, so a symbolic dimension is taken to stay.
Dims AxesOfExtentOne(const Array& x) {
  Dims axes;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (AsInt(x.dim(axis)) == 1) {
      axes.emplace_back(axis);
    } else {
      UnsupportedUnless(
          Ne(x.dim(axis), 1),
          "Squeeze without axes, of a symbolic dimension that is 1");
    }
  }
  return axes;
}

void ImportSqueeze(NodeImporter& node) {
  const Array x = node.Input(0);
  const std::optional<Dims> listed = node.FindList("axes", 13, 1);
  const AxisList axes(listed ? *listed : AxesOfExtentOne(x), x.rank());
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
  node.SetOutput(
      x.Reshape({x.dim(0), x.dim(1), height, block, width, block})
          .Transpose({0, 3, 5, 1, 2, 4})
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
