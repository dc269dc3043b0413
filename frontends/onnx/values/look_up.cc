#include "frontends/onnx/values/look_up.h"

#include <cmath>
#include <cstdint>
#include <map>
#include <random>
#include <string_view>
#include <vector>

#include "frontends/onnx/errors.h"
#include "runtime/strings.h"

namespace weft::onnx_import {
namespace {

const Tensor& TensorOf(const Array& constant) {
  return constant.expr().As<Constant>().tensor();
}

// `keys` maps each key to its position. Gives `absent` for any other value.
template <class T>
Array Search(const std::map<T, int64_t>& keys, const Array& x, int64_t absent) {
  std::vector<T> sorted;
  Ints positions;
  for (const auto& [key, position] : keys) {
    sorted.push_back(key);
    positions.push_back(position);
  }
  if (sorted.empty()) return Array::Of(Dim(absent)).BroadcastTo(x.dims());
  const Array table = ConstantList(x.dtype(), sorted);
  // Past the last key this wraps to the first, which is not equal either.
  const Array nearest = CountBelow(table, x);
  return Where(
      Equal(Apply("look_up", {nearest, table}), x),
      Apply("look_up", {nearest, ConstantList(DType::kI64, positions)}),
      Index(absent));
}

Array PositionOfFloat(const Tensor& keys, const Array& x) {
  std::map<double, int64_t> positions;
  int64_t of_nan = keys.size();
  for (int64_t i = keys.size(); i-- > 0;)
    (std::isnan(keys.Get(i).f) ? of_nan : positions[keys.Get(i).f]) = i;
  return Where(NotEqual(x, x), Index(of_nan),
               Search(positions, x, keys.size()));
}

Array PositionOfInteger(const Tensor& keys, const Array& x) {
  std::map<int64_t, int64_t> positions;
  for (int64_t i = 0; i < keys.size(); ++i)
    positions.try_emplace(keys.Get(i).i, i);
  return Search(positions, x.Cast(DType::kI64), keys.size());
}

// A weighted sum of the bytes of a string, with weights under which no two keys
// have the same sum.
struct PerfectHash {
  explicit PerfectHash(const Tensor& keys) : weights(keys.shape().back()) {
    std::mt19937_64 random;
    do {
      for (int64_t& weight : weights) weight = static_cast<int64_t>(random());
    } while (!TellsApart(keys));
  }

  bool TellsApart(const Tensor& keys) {
    positions.clear();
    for (int64_t i = 0; i < StringCount(keys); ++i) {
      const std::string_view key = StringAt(keys, i);
      uint64_t sum = 0;
      for (size_t k = 0; k < key.size(); ++k)
        sum += static_cast<uint64_t>(weights[k]) * static_cast<uint8_t>(key[k]);
      const auto first =
          positions.try_emplace(static_cast<int64_t>(sum), i).first;
      if (StringAt(keys, first->second) != key) return false;
    }
    return true;
  }

  Ints weights;
  std::map<int64_t, int64_t> positions;
};

// Both have a row of bytes for each string.
Array PositionOfString(const Array& keys, const Array& strings) {
  const PerfectHash hash(TensorOf(keys));
  const int64_t count = StringCount(TensorOf(keys));
  // One more byte than the longest key has shows whether a string is longer.
  const int64_t width = std::ssize(hash.weights) + 1;
  const Array cut = strings.PadAxis(1, 0, width).Slice(1, 0, width);
  const Array weights =
      ConstantList(DType::kI64, hash.weights).PadAxis(0, 0, 1);
  const Array candidates = Search(
      hash.positions,
      (cut.Cast(DType::kI64) * weights).Reduce("sum", {1}, false), count);
  const Array is_equal = Equal(keys.Pad({0, 0}, {1, 1}).Gather(candidates), cut)
                             .Reduce("min", {1}, false);
  return Where(is_equal, candidates, Index(count));
}

}  // namespace

// A binary search. Each step reads within the list, and so needs no test.
Array CountBelow(const Array& sorted, const Array& x) {
  const auto is_below = [&](const Array& position) {
    return Apply("look_up", {position, sorted}) < x;
  };
  Array first = Array::Of(0.0, DType::kI32);
  for (int64_t left = TensorOf(sorted).size(); left > 1; left -= left / 2) {
    const Array middle = first + Index(left / 2);
    first = Where(is_below(middle), middle, first);
  }
  return first + is_below(first).Cast(DType::kI32);
}

Array PositionAmong(const TensorValue& keys, const TensorValue& x) {
  if (keys.type != x.type)
    Fail("the keys hold ", keys.type->name, ", but the input holds ",
         x.type->name);
  if (x.strings)
    return PositionOfString(keys.strings, x.strings).Gather(x.array);
  if (!x.type->is_plain()) Unsupported("keys of ", x.type->name);
  return IsFloat(x.array.dtype())
             ? PositionOfFloat(TensorOf(keys.array), x.array)
             : PositionOfInteger(TensorOf(keys.array), x.array);
}

}  // namespace weft::onnx_import
