// ONNX Runtime's ops on weights that are quantised in blocks. Unless it allows
// a product of bytes, each is written as a plain op on the decoded weights,
// which `fuse-ops` decodes where they are used.

#include <cstdint>
#include <vector>

#include "frontends/onnx/node_importer.h"
#include "frontends/onnx/values/conversions.h"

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
  // It names the least accuracy that will do. At 4, that is of bytes.
  const bool allows_bytes = node.Int("accuracy_level", 0) == 4;
  if (node.Flag("weight_prepacked"))
    Unsupported("MatMulNBits with weights that are packed for a GPU");
  if (block * bits % 8 != 0) Fail("a block must fill whole bytes");

  const int64_t blocks = (depth + block - 1) / block;
  const Array codes =
      Unpacked(node.Input(1).Reshape({columns, blocks * block * bits / 8}),
               bits, blocks * block);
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
  const Array x = a.OfShape(Join({a.dims(0, -1), {depth}})).Cast(DType::kF32);
  Array y;
  if (allows_bytes && bits > 2 && !groups && !IsFloat(zero.dtype())) {
    y = Apply("quantized_matmul",
              {x, codes.Reshape({columns, blocks, block}), scales, zero});
  } else {
    const Array weights = Decoded(codes.Slice(1, 0, depth), by_row(scales),
                                  by_row(zero), 1, groups ? 1 : block);
    y = Matmul(x, weights.Transpose({1, 0}));
  }
  if (const Array bias = node.OptionalInput(5))
    y = y + bias.OfShape({columns}).Cast(DType::kF32);
  node.SetOutput(y.Cast(a.dtype()));
}

void ImportGatherBlockQuantized(NodeImporter& node) {
  Array codes = NumbersIn(node.TensorInput(0));
  const Array scales = node.Input(2);
  Array zero =
      node.OptionalAnyInput(3) ? NumbersIn(node.TensorInput(3)) : Array();
  const int64_t bits = BitsOf(node);
  if (node.TensorInput(0).type->is_plain()) {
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

// The values of bitsandbytes' codes: floats of 4 bits, and quantiles of the
// normal distribution.
Array Bnb4Values(int64_t quant_type) {
  if (quant_type == 0) {
    const Array twelfths = ConstantList(
        DType::kF32, std::vector<double>{0, 0.0625, 8, 12, 4, 6, 2, 3});
    return Concat({twelfths, -twelfths}, 0) / 12;
  }
  if (quant_type != 1) Fail("quant_type must be 0 or 1, but is ", quant_type);
  return ConstantList(
      DType::kF32,
      std::vector{-1.0, -0.6961928009986877, -0.5250730514526367,
                  -0.39491748809814453, -0.28444138169288635,
                  -0.18477343022823334, -0.09105003625154495, 0.0,
                  0.07958029955625534, 0.16093020141124725, 0.24611230194568634,
                  0.33791524171829224, 0.44070982933044434, 0.5626170039176941,
                  0.7229568362236023, 1.0});
}

// The blocks run across the rows of the weights, and the first code of each
// byte is in its high bits.
void ImportMatMulBnb4(NodeImporter& node) {
  const Array a = node.Input(0).OfFloats();
  const int64_t depth = node.Positive("K");
  const int64_t columns = node.Positive("N");
  const int64_t block = node.Positive("block_size");
  node.Flag("training_mode");  // It only keeps weights for a backward pass.
  const Array bytes = node.Input(1).Flat();
  const Array four = Array::Of(4.0, bytes.dtype());
  const Array swapped = Apply("bit_or", {Apply("shift_left", {bytes, four}),
                                         Apply("shift_right", {bytes, four})});
  const Array values =
      Apply("look_up", {Unpacked(swapped, 4, columns * depth),
                        Bnb4Values(node.Required<int64_t>("quant_type"))});
  const Array weights = Decoded(values, node.Input(2).Flat(),
                                Array::Of(0.0, DType::kF32), 0, block)
                            .Reshape({columns, depth});
  node.SetOutput(Matmul(a.Cast(DType::kF32), node.Flag("transB", true)
                                                 ? weights.Transpose({1, 0})
                                                 : weights)
                     .Cast(a.dtype()));
}

const bool kRegistered = RegisterImporters(
    "ONNX Runtime's quantisation",
    {
        {"com.microsoft.GatherBlockQuantized", 0, ImportGatherBlockQuantized},
        {"com.microsoft.MatMulBnb4", 0, ImportMatMulBnb4},
        {"com.microsoft.MatMulNBits", 0, ImportMatMulNBits},
    });

}  // namespace
}  // namespace weft::onnx_import
