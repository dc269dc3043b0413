#include "frontends/onnx/values/tensor_value.h"

#include <cstdint>
#include <string>
#include <vector>

#include "frontends/onnx/errors.h"
#include "runtime/numbers/arithmetic.h"
#include "runtime/strings.h"

namespace weft::onnx_import {
namespace {

Array Unpacked(const StoredTensor& stored) {
  const int per_byte = 8 / stored.type->packed_bits;
  const Dims dims = ToDims(stored.shape);
  Array bytes = Array(Constant(stored.data));
  const bool has_whole_rows =
      !dims.empty() && stored.shape.back() % per_byte == 0;
  if (has_whole_rows)
    bytes = bytes.Reshape(Join(
        {{dims.begin(), dims.end() - 1}, {stored.shape.back() / per_byte}}));
  const Array codes = Apply("unpack_bits", {bytes},
                            {{"bits", Index(stored.type->packed_bits)},
                             {"signed", Bool(IsSigned(stored.type->dtype))}});
  return has_whole_rows ? codes
                        : codes.Slice(0, 0, Product(dims)).Reshape(dims);
}

}  // namespace

TensorValue TensorValue::Of(const StoredTensor& stored) {
  if (stored.data.shape().size() > kMaxRank || stored.shape.size() > kMaxRank)
    Unsupported("a rank over ", kMaxRank);
  return FromPort(stored.type->packed_bits != 0 ? Unpacked(stored)
                                                : Array(Constant(stored.data)),
                  stored.type);
}

TensorValue TensorValue::Of(const std::vector<std::string>& strings) {
  return FromPort(
      Array(Constant(Check(StringsAsBytes({std::ssize(strings)}, strings)))),
      ElementTypeNamed("string"));
}

TensorValue TensorValue::Of(const Ints& numbers) {
  return ConstantList(DType::kI64, numbers);
}

TensorValue TensorValue::FromPort(const Array& port, const ElementType* type) {
  if (!type->is_string()) return {port, type};
  const Dims dims = port.dims(0, -1);
  return {Array::Iota(Product(dims)).Reshape(dims), type,
          port.Reshape({Product(dims), port.dim(-1)})};
}

Array TensorValue::ToPort() const {
  return strings ? strings.Gather(array) : array;
}

void ShareStrings(std::vector<TensorValue>& values) {
  Dim width = 0;
  for (const TensorValue& value : values) {
    if (value.type != values[0].type)
      Fail("the inputs hold ", values[0].type->name, " and ", value.type->name);
    if (value.strings) width = Simplify(Max(width, value.strings.dim(1)));
  }
  if (!values[0].strings || values.size() == 1) return;
  Arrays tables;
  Dim rows = 0;
  for (TensorValue& value : values) {
    tables.push_back(value.strings.PadAxis(1, 0, width - value.strings.dim(1)));
    value.array = value.array + rows;
    rows = rows + value.strings.dim(0);
  }
  const Array all = Concat(tables, 0);
  for (TensorValue& value : values) value.strings = all;
}

Array ConstantList(DType dtype, const std::vector<double>& numbers) {
  Tensor list = Check(Tensor::Allocate(dtype, {std::ssize(numbers)}));
  for (int64_t i = 0; i < list.size(); ++i)
    list.Set(i, ApplyCast(DType::kF64, dtype, {.f = numbers[i]}));
  return Array(Constant(list));
}

Array ConstantList(DType dtype, const Ints& numbers) {
  Tensor list = Check(Tensor::Allocate(dtype, {std::ssize(numbers)}));
  for (int64_t i = 0; i < list.size(); ++i)
    list.Set(i, ApplyCast(DType::kI64, dtype, {.i = numbers[i]}));
  return Array(Constant(list));
}

}  // namespace weft::onnx_import
