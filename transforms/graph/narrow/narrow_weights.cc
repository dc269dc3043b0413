#include "transforms/graph/narrow/narrow_weights.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/narrow/converted.h"

namespace weft {
namespace {

constexpr int64_t kLeastElements = 1024;
constexpr int64_t kBlock = 32;

absl::StatusOr<Expr> InFloats(const Weight& weight, DType dtype) {
  const Tensor& values = weight.values.tensor();
  WEFT_ASSIGN_OR_RETURN(Tensor narrow, Tensor::Allocate(dtype, values.shape()));
  double largest = 0;
  double error = 0;
  for (int64_t i = 0; i < values.size(); ++i) {
    const double value = values.data_as<float>()[i];
    narrow.Set(i, {.f = RoundToFloat(dtype, value)});
    if (!std::isfinite(narrow.Get(i).f)) return weight.values;
    largest = std::max(largest, std::abs(value));
    error = std::max(error, std::abs(narrow.Get(i).f - value));
  }
  // Only an underflow loses more than the last place of a `bf16`.
  if (error > largest / 128) return weight.values;
  return Converted(Constant(std::move(narrow)), DType::kF32);
}

// Maps each element of a tensor to its scale.
class ScaleLayout {
 public:
  // With a `block` of 0, there is one scale for each position on `axis`.
  ScaleLayout(const Tensor& values, int64_t axis, int64_t block)
      : extent_(values.shape()[axis]), block_(block), shape_{extent_} {
    for (int64_t i = axis + 1; i < values.rank(); ++i)
      inner_ *= values.shape()[i];
    if (block == 0) return;
    blocks_ = (extent_ + block - 1) / block;
    shape_.assign(values.shape().begin(), values.shape().end());
    shape_[axis] = blocks_;
  }

  const std::vector<int64_t>& shape() const { return shape_; }
  int64_t ScaleOf(int64_t element) const {
    const int64_t position = element / inner_ % extent_;
    if (block_ == 0) return position;
    const int64_t outer = element / inner_ / extent_;
    return (((outer * blocks_) + (position / block_)) * inner_) +
           (element % inner_);
  }

 private:
  int64_t extent_;
  int64_t block_;
  int64_t blocks_ = 1;
  int64_t inner_ = 1;
  std::vector<int64_t> shape_;
};

absl::StatusOr<Expr> TwoToAByte(const Tensor& codes) {
  WEFT_ASSIGN_OR_RETURN(Tensor bytes,
                        Tensor::Allocate(DType::kU8, {codes.size() / 2}));
  const uint8_t* const from = codes.data_as<uint8_t>();
  for (int64_t i = 0; i < bytes.size(); ++i)
    bytes.data_as<uint8_t>()[i] = (from[2 * i] & 15) | (from[(2 * i) + 1] << 4);
  const Call unpacked = CallOp("unpack_bits", {Constant(std::move(bytes))},
                               {{"signed", Bool(true)}});
  return CallOp("reshape", {unpacked, Shape::Of(codes.shape())});
}

absl::StatusOr<Expr> InIntegers(const Weight& weight, bool in_nibbles) {
  const Tensor& values = weight.values.tensor();
  const float* const from = values.data_as<float>();
  const int64_t axis = in_nibbles ? weight.inputs : weight.outputs;
  const int64_t block = in_nibbles ? kBlock : 0;
  const ScaleLayout layout(values, axis, block);
  WEFT_ASSIGN_OR_RETURN(Tensor scales,
                        Tensor::Allocate(DType::kF32, layout.shape()));
  auto* const scale = scales.data_as<float>();
  std::fill_n(scale, scales.size(), 0.0F);
  for (int64_t i = 0; i < values.size(); ++i) {
    // A rounded scale could take a value near the greatest `f32` past it.
    if (!std::isfinite(from[i] * 2)) return weight.values;
    float& largest = scale[layout.ScaleOf(i)];
    if (std::abs(from[i]) > std::abs(largest)) largest = from[i];
  }
  // Of 16 codes none can be spared, so the largest value takes -8, whatever its
  // sign.
  for (int64_t i = 0; i < scales.size(); ++i)
    scale[i] = in_nibbles ? scale[i] / -8 : std::abs(scale[i]) / 127;

  WEFT_ASSIGN_OR_RETURN(Tensor codes,
                        Tensor::Allocate(DType::kI8, values.shape()));
  const float most = in_nibbles ? 7 : 127;
  for (int64_t i = 0; i < values.size(); ++i) {
    const float step = scale[layout.ScaleOf(i)];
    codes.data_as<int8_t>()[i] = static_cast<int8_t>(
        step == 0
            ? 0
            : std::clamp(std::nearbyint(from[i] / step), -most - 1, most));
  }
  Expr stored = Constant(codes);
  if (in_nibbles) {
    WEFT_ASSIGN_OR_RETURN(stored, TwoToAByte(codes));
  }
  return CallOp("dequantize", {stored, Constant(std::move(scales))},
                {{"axis", Index(axis)}, {"block_size", Index(block)}});
}

}  // namespace

std::vector<Weight> WeightsOf(const Function& function) {
  std::vector<Weight> weights;
  if (function.is_kernel()) return weights;
  absl::flat_hash_map<Expr, Expr> bound;
  absl::flat_hash_set<Expr> found;
  const auto value_of = [&](const Expr& expr) {
    const auto binding = bound.find(expr);
    return binding != bound.end() ? binding->second : expr;
  };
  const auto add = [&](const Call& user, size_t arg, int64_t inputs,
                       int64_t outputs) {
    Expr value = value_of(user.args()[arg]);
    if (const Call* const transpose = AsCallOf(value, "transpose")) {
      const std::vector<int64_t> order = OpCall(*transpose).Ints("order");
      if (order.size() != DimsOf(value).size() || std::ranges::min(order) < 0)
        return;
      inputs = order[inputs];
      outputs = order[outputs];
      value = value_of(transpose->args()[0]);
    }
    if (value.Is<Constant>() && value.dtype() == DType::kF32 &&
        value.As<Constant>().tensor().size() >= kLeastElements &&
        found.insert(value).second)
      weights.push_back({value.As<Constant>(), inputs, outputs, user.span()});
  };
  Walk<Sharing::kDag>(function, [&](const Let& let) {
    bound.emplace(let.var(), value_of(let.value()));
  });
  Walk<Sharing::kDag>(function, [&](const Call& call) {
    const auto rank_of = [&](std::string_view op, size_t arg) {
      return AsCallOf(call, op) != nullptr &&
                     call.args()[arg].type().Is<TensorType>() &&
                     call.args()[arg].type().As<TensorType>().is_complete()
                 ? std::ssize(DimsOf(call.args()[arg]))
                 : 0;
    };
    if (const int64_t rank = rank_of("matmul", 1); rank >= 2)
      add(call, 1, rank - 2, rank - 1);
    if (const int64_t rank = rank_of("matmul", 0); rank >= 2)
      add(call, 0, rank - 1, rank - 2);
    if (rank_of("conv", 1) >= 2) add(call, 1, 1, 0);
    if (rank_of("gather", 0) == 2) add(call, 0, 1, 0);
  });
  return weights;
}

absl::StatusOr<Expr> Narrowed(const Weight& weight, WeightFormat format) {
  const Tensor& values = weight.values.tensor();
  switch (format) {
    case WeightFormat::kAsStored:
      break;
    case WeightFormat::kF16:
      return InFloats(weight, DType::kF16);
    case WeightFormat::kBF16:
      return InFloats(weight, DType::kBF16);
    case WeightFormat::kInt8:
    case WeightFormat::kInt4:
      // A short sum would spend more on its scales than its codes save.
      return InIntegers(weight, format == WeightFormat::kInt4 &&
                                    values.shape()[weight.inputs] >= kBlock &&
                                    values.size() % 2 == 0);
  }
  return weight.values;
}

Function ReplaceWeights(Function function, List<Weight> weights,
                        List<Expr> replacements) {
  absl::flat_hash_map<Expr, Expr> replaced;
  for (size_t i = 0; i < weights.size(); ++i)
    replaced[weights[i].values] = replacements[i];
  return Rewrite(std::move(function), Before{[&](const Constant& constant) {
                   const auto found = replaced.find(constant);
                   return found != replaced.end() ? found->second
                                                  : Expr(constant);
                 }})
      .As<Function>();
}

absl::Status NarrowWeights(Module& module, WeightFormat format) {
  if (format == WeightFormat::kAsStored) return absl::OkStatus();
  for (size_t i = 0; i < module.size(); ++i) {
    const std::vector<Weight> weights = WeightsOf(module.function(i));
    std::vector<Expr> narrowed;
    for (const Weight& weight : weights) {
      WEFT_ASSIGN_OR_RETURN(narrowed.emplace_back(), Narrowed(weight, format));
    }
    module.function(i) =
        ReplaceWeights(std::move(module.function(i)), weights, narrowed);
  }
  return absl::OkStatus();
}

}  // namespace weft
