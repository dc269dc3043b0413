#include "transforms/graph/narrow/use_integers.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/op.h"
#include "ir/structural.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "ops/elements.h"
#include "ops/type_rules.h"
#include "target/instructions.h"
#include "transforms/graph/narrow/converted.h"
#include "transforms/rewrite/greedy.h"

namespace weft {
namespace {

// So many products of two differences of 8-bit integers fit in an `i32`.
constexpr int64_t kMostTerms = INT32_MAX / (255 * 255);
// Within this, neither way to compute a product overflows.
constexpr double kGreatestScale = 1e12;

bool IsByte(DType dtype) { return dtype == DType::kI8 || dtype == DType::kU8; }

Expr CallIfValid(std::string_view op, List<Expr> args,
                 const Attributes& attributes = {}) {
  absl::StatusOr<Call> call = MakeOpCall(op, args, attributes.all());
  return call.ok() ? *std::move(call) : Call();
}

// A call of `quantize` or `dequantize` on bytes, without blocks, whose scales
// are known and ordinary.
struct Linear {
  static std::optional<Linear> Of(const Expr& value, std::string_view op,
                                  const Rewriter& rewriter) {
    const Call* const call = AsCallOf(rewriter.ValueOf(value), op);
    if (call == nullptr || OpCall(*call).Int("block_size") != 0)
      return std::nullopt;
    const List<Expr> args = call->args();
    const DType codes = op == "quantize" ? call->dtype() : args[0].dtype();
    const DType reals = op == "quantize" ? args[0].dtype() : call->dtype();
    const auto* scale = rewriter.ValueOf(args[1]).TryAs<Constant>();
    const Expr zero = args.size() > 2 ? rewriter.ValueOf(args[2])
                                      : Expr(ScalarTensor(codes, 0));
    if (!IsByte(codes) || reals != DType::kF32 || scale == nullptr ||
        scale->dtype() != DType::kF32 || DimsOf(*scale).size() > 1 ||
        !zero.Is<Constant>() || zero.dtype() != codes ||
        DimsOf(zero).size() > 1)
      return std::nullopt;
    for (int64_t i = 0; i < scale->tensor().size(); ++i) {
      const double each = scale->tensor().Get(i).f;
      if (!std::isnormal(static_cast<float>(each)) || each < 0 ||
          each > kGreatestScale)
        return std::nullopt;
    }
    const auto simplest = [](const Tensor& values) {
      return values.size() == 1 ? values.Reshaped({}) : values;
    };
    Linear linear = {args[0], Constant(simplest(scale->tensor())),
                     Constant(simplest(zero.As<Constant>().tensor()))};
    if (!DimsOf(linear.scale).empty() || !DimsOf(linear.zero).empty())
      linear.axis =
          *ResolveAxis(OpCall(*call).Int("axis"), DimsOf(*call).size());
    return linear;
  }

  Expr x;
  Constant scale;
  Constant zero;
  // The axis along which the scale or the zero point varies, if one does.
  std::optional<int64_t> axis = std::nullopt;
};

// A window that holds no element of the input gives -inf, for which there is no
// code.
bool EachWindowHasAnElement(const OpCall& pool) {
  const std::vector<int64_t> kernel = pool.Ints("kernel");
  const std::vector<int64_t> pads = pool.Ints("pads");
  for (size_t i = 0; i < pads.size(); ++i) {
    if (pads[i] >= kernel[i % kernel.size()]) return false;
  }
  return std::ranges::all_of(pool.Ints("dilations"),
                             [](int64_t step) { return step == 1; }) &&
         std::ranges::all_of(pool.dims(0).subspan(1), [&](const Expr& dim) {
           return pads.empty() || AsInt(dim) > 0;
         });
}

Expr DequantizeLater(const Call& call, Rewriter& rewriter) {
  constexpr auto kPicking = std::to_array<std::string_view>(
      {"crop", "gather", "max_pool", "reshape", "slice", "transpose"});
  if (call.op() == nullptr ||
      std::ranges::count(kPicking, call.op()->name) == 0)
    return {};
  const std::optional<Linear> linear =
      Linear::Of(call.args()[0], "dequantize", rewriter);
  if (!linear || (AsCallOf(call, "max_pool") != nullptr &&
                  !EachWindowHasAnElement(OpCall(call))))
    return {};
  Attributes attributes;
  if (linear->axis) {
    if (AsCallOf(call, "transpose") == nullptr) return {};
    attributes = attributes.With(
        "axis", Index(PermutedAxis(*linear->axis, OpCall(call).Ints("order"))));
  }
  std::vector<Expr> args(call.args().begin(), call.args().end());
  args[0] = linear->x;
  return CallIfValid("dequantize",
                     {CallOp(call.op()->name, args, call.attributes().all()),
                      linear->scale, linear->zero},
                     attributes);
}

Expr CancelRoundTrip(const Call& call, Rewriter& rewriter) {
  const std::optional<Linear> outer = Linear::Of(call, "quantize", rewriter);
  const std::optional<Linear> inner =
      outer ? Linear::Of(outer->x, "dequantize", rewriter) : std::nullopt;
  return inner && inner->axis == outer->axis &&
                 StructuralEqual(inner->scale, outer->scale) &&
                 StructuralEqual(inner->zero, outer->zero)
             ? inner->x
             : Expr();
}

// Whether `codes` are bytes in memory, and not made by `unpack_bits`.
bool AreStoredAsBytes(const Expr& codes, const Rewriter& rewriter) {
  const auto* call = rewriter.ValueOf(codes).TryAs<Call>();
  if (call == nullptr || call->args().empty() || !rewriter.IsConstant(codes))
    return true;
  return AsCallOf(*call, "unpack_bits") == nullptr &&
         AreStoredAsBytes(call->args()[0], rewriter);
}

Expr IntegerProduct(const Call& call, Rewriter& rewriter) {
  const bool is_conv =
      AsCallOf(call, "conv") != nullptr && !OpCall(call).Flag("channels_last");
  if ((!is_conv && AsCallOf(call, "matmul") == nullptr) ||
      rewriter.context().strict_fp)
    return {};
  const std::optional<Linear> a =
      Linear::Of(call.args()[0], "dequantize", rewriter);
  const std::optional<Linear> b =
      Linear::Of(call.args()[1], "dequantize", rewriter);
  if (!a || !b || a->axis || DimsOf(a->x).size() < 2 ||
      DimsOf(b->x).size() < 2 || !AreStoredAsBytes(b->x, rewriter))
    return {};
  const List<Expr> dims = DimsOf(b->x);
  const int64_t outputs = is_conv ? 0 : std::ssize(dims) - 1;
  const Expr terms = is_conv ? Product(dims.subspan(1)) : dims[dims.size() - 2];
  if (b->axis.value_or(outputs) != outputs ||
      AsInt(terms).value_or(INT64_MAX) > kMostTerms)
    return {};

  const Expr sum =
      CallIfValid(is_conv ? "conv_integer" : "matmul_integer",
                  {a->x, b->x, a->zero, b->zero}, call.attributes());
  if (!sum) return {};
  std::vector<int64_t> along(is_conv ? dims.size() - 1 : 1, 1);
  along[0] = b->scale.tensor().size();
  return CallOp(
      "mul",
      {Converted(sum, DType::kF32),
       CallOp("mul", {a->scale, Constant(b->scale.tensor().Reshaped(along))})});
}

// The same numbers less or plus 128, in the other dtype of 8 bits.
Expr WithOtherSign(const Expr& bytes, const Rewriter& rewriter) {
  const DType other = IsSigned(bytes.dtype()) ? DType::kU8 : DType::kI8;
  if (const auto* known = rewriter.ValueOf(bytes).TryAs<Constant>()) {
    // Later passes learn more from a literal than from a call that will fold.
    if (absl::StatusOr<Tensor> flipped =
            Tensor::Allocate(other, known->tensor().shape());
        flipped.ok()) {
      const uint8_t* const from = known->tensor().data_as<uint8_t>();
      std::transform(from, from + flipped->size(), flipped->data_as<uint8_t>(),
                     [](uint8_t byte) { return byte ^ 0x80; });
      return Constant(*std::move(flipped));
    }
  }
  return Converted(
      CallOp("bit_xor",
             {bytes, ScalarTensor(bytes.dtype(),
                                  IsSigned(bytes.dtype()) ? -128 : 128)}),
      other);
}

// `u8` and `i8` differ by 128, which the zero point can take up.
Expr MatchSigns(const Call& call, Rewriter& rewriter) {
  if ((AsCallOf(call, "matmul_integer") == nullptr &&
       AsCallOf(call, "conv_integer") == nullptr) ||
      call.args().size() < 4)
    return {};
  std::vector<Expr> args(call.args().begin(), call.args().end());
  if (!std::ranges::all_of(
          args, [](const Expr& arg) { return IsByte(arg.dtype()); }) ||
      args[0].dtype() != args[2].dtype() || args[1].dtype() != args[3].dtype())
    return {};
  std::vector<DotInstruction> dots =
      DotInstructionsOf(*rewriter.context().target);
  std::erase_if(dots,
                [](const DotInstruction& dot) { return !IsByte(dot.first); });
  const auto changes = [&](const DotInstruction& dot) {
    return std::pair(dot.second != args[1].dtype(),
                     dot.first != args[0].dtype());
  };
  if (dots.empty()) return {};
  const auto [flips_b, flips_a] = changes(std::ranges::min(dots, {}, changes));
  for (size_t arg = 0; arg < args.size(); ++arg) {
    if (arg % 2 == 0 ? flips_a : flips_b)
      args[arg] = WithOtherSign(args[arg], rewriter);
  }
  return flips_a || flips_b
             ? CallIfValid(call.op()->name, args, call.attributes())
             : Expr();
}

// `matmul(cast(a, to = i32), b)` multiplies `a` as it is stored.
Expr AbsorbCasts(const Call& call, Rewriter& rewriter) {
  if ((AsCallOf(call, "matmul") == nullptr &&
       AsCallOf(call, "conv") == nullptr) ||
      call.dtype() != DType::kI32)
    return {};
  std::vector<Expr> args;
  for (const Expr& arg : call.args()) {
    const Call* const cast = AsCallOf(rewriter.ValueOf(arg), "cast");
    const bool widens = cast != nullptr && arg.dtype() == DType::kI32 &&
                        IsInteger(cast->args()[0].dtype()) &&
                        ByteWidth(cast->args()[0].dtype()) < 4;
    args.push_back(widens ? cast->args()[0] : arg);
  }
  if (std::ranges::equal(args, call.args())) return {};
  return CallIfValid(
      call.op()->name, args,
      call.attributes().With("to", TypeValue(ScalarType(DType::kI32))));
}

}  // namespace

absl::StatusOr<Function> UseIntegers(Function function,
                                     const PassContext& context) {
  static const auto* const rewrite =
      new GreedyRewrite({MakePattern("dequantize-later", DequantizeLater),
                         MakePattern("round-trip", CancelRoundTrip),
                         MakePattern("integer-product", IntegerProduct),
                         MakePattern("match-signs", MatchSigns),
                         MakePattern("absorb-casts", AbsorbCasts)});
  const bool has_any = Any(function, [](const Call& call) {
    return std::ranges::any_of(call.args(), [](const Expr& arg) {
      return arg.type().Is<TensorType>() &&
             arg.type().As<TensorType>().is_complete() &&
             IsInteger(arg.dtype()) && ByteWidth(arg.dtype()) < 4;
    });
  });
  return has_any ? (*rewrite)(std::move(function), context) : function;
}

}  // namespace weft
