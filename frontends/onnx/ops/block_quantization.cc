// ONNX Runtime's ops on weights that are quantised in blocks. Each is written
// as a plain op on the decoded weights, which `fuse-ops` decodes where they are
// used.

#include <cstdint>

#include "frontends/onnx/node_importer.h"

namespace weft::onnx_import {
namespace {

// The first `count` codes of each row of `bytes`.
Array Unpacked(const Array& bytes, int64_t bits, const Dim& count) {
  if (bytes.dtype() != DType::kU8)
    Fail("packed codes must be u8, not ", DTypeName(bytes.dtype()));
  const Array codes =
      bits == 8 ? bytes
                : Apply("unpack_bits", {bytes}, {{"bits", Index(bits)}});
  Require(Le(count, codes.dim(-1)), "there are too few packed codes");
  return codes.Slice(-1, 0, count);
}

int64_t BitsOf(NodeImporter& node) {
  const int64_t bits = node.Int("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8)
    Unsupported("codes of ", bits, " bits");
  return bits;
}

Array Middle(int64_t bits) {
  return Array::Of(Dim(int64_t{1} << (bits - 1)), DType::kU8);
}

// `(codes - zero) * scales` as `f32`. `zero` is one number, or has the scales'
// shape.
Array Decoded(const Array& codes, const Array& scales, const Array& zero,
              int64_t axis, int64_t block) {
  Dims blocks = codes.dims();
  blocks[axis] = CeilDiv(codes.dim(axis), block);
  const auto spread = [&](const Array& values) {
    if (values.rank() == 0) return values;
    return CallOf("repeat",
                  {values.OfShape(blocks).expr(), Shape({codes.dim(axis)})},
                  {{"axis", Index(axis)}, {"times", Index(block)}});
  };
  const Array steps = codes.Cast(DType::kF32) - spread(zero).Cast(DType::kF32);
  return steps * spread(scales.OfFloats()).Cast(DType::kF32);
}

void ImportMatMulNBits(NodeImporter& node) {
  const Array a = node.Input(0).OfFloats();
  const int64_t depth = node.Positive("K");
  const int64_t columns = node.Positive("N");
  const int64_t bits = BitsOf(node);
  const int64_t block = node.Positive("block_size");
  // It names the least accuracy that will do, and `f32` meets every level.
  node.Int("accuracy_level", 0);
  if (node.Flag("weight_prepacked"))
    Unsupported("MatMulNBits with weights that are packed for a GPU");
  if (block * bits % 8 != 0) Fail("a block must fill whole bytes");

  const int64_t blocks = (depth + block - 1) / block;
  const Array codes = Unpacked(
      node.Input(1).Reshape({columns, blocks * block * bits / 8}), bits, depth);
  const Array scales = node.Input(2).Reshape({columns, blocks});
  Array zero = node.OptionalInput(3);
  if (!zero) {
    zero = Middle(bits);
  } else if (IsFloat(zero.dtype())) {
    zero = zero.Reshape({columns, blocks});
  } else {
    zero = Unpacked(zero.Reshape({columns, ((blocks * bits) + 7) / 8}), bits,
                    blocks);
  }
  // A list may name the block of each row of the weights.
  const Array groups = node.OptionalInput(4);
  const auto by_row = [&](const Array& values) {
    return groups && values.rank() > 0
               ? values.Gather(groups.Slice(0, 0, depth), 1)
               : values;
  };
  const Array weights =
      Decoded(codes, by_row(scales), by_row(zero), 1, groups ? 1 : block);
  Array y = Matmul(a.Cast(DType::kF32), weights.Transpose({1, 0}));
  if (const Array bias = node.OptionalInput(5))
    y = y + bias.OfShape({columns}).Cast(DType::kF32);
  node.SetOutput(y.Cast(a.dtype()));
}

void ImportGatherBlockQuantized(NodeImporter& node) {
  Array codes = node.Input(0);
  const Array scales = node.Input(2);
  Array zero = node.OptionalInput(3);
  const int64_t bits = BitsOf(node);
  if (!node.HoldsFourBits(0)) {
    codes = Unpacked(codes, bits, codes.dim(-1) * (8 / bits));
    zero = zero ? Unpacked(zero, bits, scales.dim(-1)) : Middle(bits);
  }
  const int64_t axis = AxisAmong(node.Int("gather_axis", 0), codes.rank());
  const Array table =
      Decoded(codes, scales, zero ? zero : Array::Of(0.0, codes.dtype()),
              AxisAmong(node.Int("quantize_axis", 1), codes.rank()),
              node.Positive("block_size", 128));
  const Array rows =
      CallOf("wrap_index", {Shape({table.dim(axis)}), node.Input(1).expr()});
  node.SetOutput(table.Gather(rows, axis).Cast(scales.dtype()));
}

const bool kRegistered = RegisterImporters(
    "quantisation",
    {
        {"com.microsoft.GatherBlockQuantized", 0, ImportGatherBlockQuantized},
        {"com.microsoft.MatMulNBits", 0, ImportMatMulNBits},
    });

}  // namespace
}  // namespace weft::onnx_import
