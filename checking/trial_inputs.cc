#include "checking/trial_inputs.h"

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

using enum TrialData;

constexpr std::array kBands = {kOrdinary, kZeroRegions, kMask, kLargeMean,
                               kOutliers};
// Rare values are this far apart, so that most windows and rows hold none.
constexpr int64_t kElementsPerRareValue = 8192;

// An element's place across the bands of a tensor. They follow the last axis
// but one where they can, since that is a row of a matrix, and an axis of an
// image in either layout.
struct Band {
  int64_t place = 0;
  int64_t extent = 1;
};

Band BandOf(Extents shape, int64_t position) {
  if (shape.empty()) return {};
  const int64_t last = shape.back();
  const int64_t rows = shape.size() > 1 ? shape[shape.size() - 2] : 1;
  return rows > 2 ? Band{position / last % rows, rows}
                  : Band{position % last, last};
}

class InputMaker {
 public:
  explicit InputMaker(const TrialRecipe& recipe)
      : recipe_(recipe),
        random_((recipe.seed * 16) + static_cast<uint64_t>(recipe.data)) {}

  absl::StatusOr<std::vector<Value>> For(List<Var> params) {
    std::vector<Value> args;
    for (const Var& param : params) {
      const bool is_extent = param.type().IsScalar(DType::kIndex) &&
                             std::ranges::any_of(params, [&](const Var& other) {
                               return Uses(other.type(), param);
                             });
      WEFT_ASSIGN_OR_RETURN(args.emplace_back(),
                            is_extent
                                ? ScalarValue{DType::kIndex, {.i = Size()}}
                                : Make(param.type()));
      if (!symbols_.Accept(args.back(), param)) {
        return ErrorAt(param.span(), "no input could be made up for `",
                       param.name(), "`");
      }
    }
    return args;
  }

  size_t sizes_taken() const { return sizes_taken_; }

 private:
  int64_t Size() {
    return recipe_.sizes[sizes_taken_++ % recipe_.sizes.size()];
  }

  // In turn, so that a tensor with enough of them has them all.
  template <class T, size_t kCount>
  T NextOf(const std::array<T, kCount>& choices) {
    return choices[turn_++ % kCount];
  }

  double Ordinary() {
    return static_cast<double>(static_cast<int64_t>(random_())) * 0x1p-62;
  }

  double Outlier(DType dtype) {
    const double size = NextOf(std::array{1e20, -1e4, 1e8});
    return dtype == DType::kF16 ? std::clamp(size, -1e4, 3e4) : size;
  }

  double Float(DType dtype, TrialData data) {
    if (data == kMask) return static_cast<double>(random_() & 1);
    if (data == kZeroRegions) return 0;
    if (data == kLargeMean)
      return (BitWidth(dtype) == 16 ? 30 : 1000) + Ordinary();
    if (data == kTiny)
      return Ordinary() * (dtype == DType::kF16 ? 1e-3 : 1e-30);
    return Ordinary();
  }

  Scalar Boundary(DType dtype) {
    if (IsFloat(dtype)) {
      constexpr std::array kFloats = {0.0,      -0.0,      1.0,        -1.0,
                                      0.5,      1e-40,     3e9,        -3e9,
                                      HUGE_VAL, -HUGE_VAL, double{NAN}};
      return {.f = RoundToFloat(dtype, NextOf(kFloats))};
    }
    const int64_t greatest = INT64_MAX >> (64 - BitWidth(dtype));
    return {.i = WrapToInteger(
                dtype, NextOf(std::array{greatest, greatest - 1, -greatest,
                                         -greatest - 1, int64_t{-1}}))};
  }

  Scalar Draw(DType dtype, TrialData data, bool may_be_boundary) {
    if (dtype == DType::kBool)
      return {.i = static_cast<int64_t>(random_() & 1)};
    if (data == kBoundaries && may_be_boundary) return Boundary(dtype);
    if (IsFloat(dtype)) return {.f = RoundToFloat(dtype, Float(dtype, data))};
    if (data == kZeroRegions) return {.i = 0};
    if (recipe_.has_binary_integers || data == kMask)
      return {.i = static_cast<int64_t>(random_() & 1)};
    return {.i = static_cast<int64_t>(random_() % 13) -
                 (IsSigned(dtype) ? 4 : 0)};
  }

  TrialData DataAt(Extents shape, int64_t position) const {
    const Band band = BandOf(shape, position);
    if (recipe_.data == kPatchwork)
      return kBands[band.place * std::ssize(kBands) / band.extent];
    if (recipe_.data == kZeroRegions && band.place < band.extent / 3)
      return kOrdinary;
    return recipe_.data;
  }

  void Sprinkle(Tensor& tensor) {
    const int64_t size = tensor.size();
    int64_t left = std::min((size + 7) / 8, 3 + (size / kElementsPerRareValue));
    for (int64_t tries = left * 32; left > 0 && tries > 0; --tries) {
      const auto position = static_cast<int64_t>(random_() % size);
      const TrialData data = DataAt(tensor.shape(), position);
      if (data != kOutliers && data != kNonFinite) continue;
      tensor.Set(
          position,
          {.f = data == kOutliers
                    ? Outlier(tensor.dtype())
                    : NextOf(std::array{double{NAN}, HUGE_VAL, -HUGE_VAL})});
      --left;
    }
  }

  std::vector<int64_t> ExtentsOf(List<Expr> dims, bool has_rank) {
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
      // A factor of 0 would hide the data in the tensors.
      const TrialData data =
          recipe_.data == kBoundaries ? kBoundaries : kOrdinary;
      return ScalarValue{type.dtype(),
                         Draw(type.dtype(), data, random_() % 3 == 0)};
    }
    if (const auto* shape = type.TryAs<ShapeType>()) {
      return ShapeValue{ExtentsOf(shape->dims(), shape->has_rank())};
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
                         ExtentsOf(wanted->dims(), wanted->has_rank())));
    const auto phase = static_cast<int64_t>(random_() % 3);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      tensor.Set(i, Draw(tensor.dtype(), DataAt(tensor.shape(), i),
                         (i + phase) % 3 == 0));
    }
    if (IsFloat(tensor.dtype())) Sprinkle(tensor);
    return tensor;
  }

  const TrialRecipe& recipe_;
  std::mt19937_64 random_;
  uint32_t turn_ = recipe_.data == kBoundaries ? random_() % 64 : 0;
  size_t sizes_taken_ = 0;
  SymbolBindings symbols_;
};

}  // namespace

std::string_view TrialDataName(TrialData data) {
  constexpr std::array kNames = {
      "ordinary data",  "masks",       "zero regions", "outliers",
      "a large mean",   "tiny values", "a patchwork",  "non-finite values",
      "boundary values"};
  return kNames[static_cast<size_t>(data)];
}

absl::StatusOr<std::vector<Value>> TrialInputs(List<Var> params,
                                               const TrialRecipe& recipe) {
  return InputMaker(recipe).For(params);
}

size_t CountOpenSizes(List<Var> params) {
  const TrialRecipe recipe;
  InputMaker maker(recipe);
  maker.For(params).IgnoreError();
  return maker.sizes_taken();
}

std::vector<TrialRecipe> QuickRecipes(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto mixed = [&] {
    constexpr std::array<int64_t, 13> kSizes = {0, 1, 2,  3,  4,  5, 7,
                                                8, 9, 15, 16, 17, 33};
    std::vector<int64_t> sizes(4);
    for (int64_t& size : sizes) size = kSizes[random() % kSizes.size()];
    return sizes;
  };
  return {{.has_binary_integers = true, .seed = seed},
          {.sizes = {0}, .seed = seed},
          {.sizes = mixed(), .seed = seed},
          {.sizes = mixed(), .data = kBoundaries, .seed = seed}};
}

}  // namespace weft
