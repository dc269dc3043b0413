#include "driver/trial_inputs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <utility>

#include "driver/symbol_bindings.h"
#include "ir/text/printer.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr std::array<int64_t, 11> kSizes = {5, 0, 1, 17, 7, 33, 2, 3, 4, 9, 15};
constexpr int kUniformTrials = 6;

class InputMaker {
 public:
  InputMaker(int trial, uint64_t seed)
      : trial_(trial),
        is_wild_(IsWildTrial(trial)),
        random_((seed * 1000) + trial) {}

  absl::StatusOr<Value> For(const Var& param, bool is_extent) {
    WEFT_ASSIGN_OR_RETURN(Value value,
                          is_extent ? ScalarValue{DType::kIndex, {.i = Size()}}
                                    : Make(param.type()));
    if (symbols_.Accept(value, param)) return value;
    return ErrorAt(param.span(), "no input could be made up for `",
                   param.name(), "`");
  }

 private:
  template <class T, size_t kCount>
  T Pick(const std::array<T, kCount>& choices) {
    return choices[random_() % kCount];
  }

  int64_t Size() {
    return trial_ < kUniformTrials ? kSizes[trial_] : Pick(kSizes);
  }

  // In turn, so that a tensor of 33 elements has them all.
  template <class T, size_t kCount>
  T NextOf(const std::array<T, kCount>& boundaries) {
    return boundaries[turn_++ % kCount];
  }

  Scalar Draw(DType dtype, bool may_be_boundary) {
    const bool is_boundary = is_wild_ && may_be_boundary;
    if (IsFloat(dtype)) {
      constexpr std::array kBoundaries = {0.0,      -0.0,      1.0,        -1.0,
                                          0.5,      1e-40,     3e9,        -3e9,
                                          HUGE_VAL, -HUGE_VAL, double{NAN}};
      const double plain =
          static_cast<double>(static_cast<int64_t>(random_())) * 0x1p-62;
      return {
          .f = RoundToFloat(dtype, is_boundary ? NextOf(kBoundaries) : plain)};
    }
    if (dtype == DType::kBool) {
      return {.i = static_cast<int64_t>(random_() & 1)};
    }
    const int64_t greatest = INT64_MAX >> (64 - BitWidth(dtype));
    const std::array boundaries = {greatest, greatest - 1, -greatest,
                                   -greatest - 1, int64_t{-1}};
    // Integers are often subscripts, which the first trial keeps in range.
    const auto small = static_cast<int64_t>(random_() % (trial_ == 0 ? 2 : 13));
    const int64_t plain = trial_ > 0 && IsSigned(dtype) ? small - 4 : small;
    return {.i =
                WrapToInteger(dtype, is_boundary ? NextOf(boundaries) : plain)};
  }

  std::vector<int64_t> Extents(List<Expr> dims, bool has_rank) {
    if (!has_rank) return {Size(), Size()};
    std::vector<int64_t> extents;
    for (const Expr& dim : dims) {
      if (dim.Is<Var>() && !symbols_.Evaluate(dim)) {
        symbols_.Accept(ScalarValue{DType::kIndex, {.i = Size()}},
                        dim.As<Var>());
      }
      const std::optional<int64_t> known = symbols_.Evaluate(dim);
      extents.push_back(known ? *known : Size());
    }
    return extents;
  }

  absl::StatusOr<Value> Make(const Type& type) {
    if (type.Is<ScalarType>()) {
      return ScalarValue{type.dtype(), Draw(type.dtype(), random_() % 3 == 0)};
    }
    if (const auto* shape = type.TryAs<ShapeType>()) {
      return ShapeValue{Extents(shape->dims(), shape->has_rank())};
    }
    if (const auto* tuple = type.TryAs<TupleType>()) {
      TupleValue value;
      for (const Type& item : tuple->items()) {
        WEFT_ASSIGN_OR_RETURN(value.items.emplace_back(), Make(item));
      }
      return value;
    }
    const auto* wanted = type.TryAs<TensorType>();
    if (wanted == nullptr) {
      return ErrorAt(Span(), "no input of type ", Print(type),
                     " can be made up");
    }
    WEFT_ASSIGN_OR_RETURN(
        Tensor tensor,
        Tensor::Allocate(wanted->has_dtype() ? type.dtype() : DType::kF32,
                         Extents(wanted->dims(), wanted->has_rank())));
    const auto phase = static_cast<int64_t>(random_() % 3);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      tensor.Set(i, Draw(tensor.dtype(), (i + phase) % 3 == 0));
    }
    return tensor;
  }

  int trial_;
  bool is_wild_;
  std::mt19937_64 random_;
  uint32_t turn_ = random_() % 64;
  SymbolBindings symbols_;
};

}  // namespace

bool IsWildTrial(int trial) {
  return trial >= kUniformTrials - 1 && trial % 2 == 1;
}

absl::StatusOr<std::vector<Value>> TrialInputs(List<Var> params, int trial,
                                               uint64_t seed) {
  InputMaker maker(trial, seed);
  std::vector<Value> args;
  for (const Var& param : params) {
    const bool is_extent = param.type().IsScalar(DType::kIndex) &&
                           std::ranges::any_of(params, [&](const Var& other) {
                             return Uses(other.type(), param);
                           });
    WEFT_ASSIGN_OR_RETURN(args.emplace_back(), maker.For(param, is_extent));
  }
  return args;
}

}  // namespace weft
