#include "ir/algebra/affine_map.h"

#include <algorithm>
#include <utility>

#include "ir/module.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft {
namespace {

constexpr std::string_view kDimensionsAttribute = "affine_dimensions";

bool IsAffineStep(const Expr& expr) {
  if (!expr.type().IsScalar(DType::kIndex)) return false;
  if (const auto* unary = expr.TryAs<Unary>())
    return unary->op() == UnaryOp::kNeg;
  const auto* binary = expr.TryAs<Binary>();
  if (binary == nullptr) return expr.Is<Var>() || expr.Is<IntConst>();
  switch (binary->op()) {
    case BinaryOp::kAdd:
    case BinaryOp::kSub:
    case BinaryOp::kMin:
    case BinaryOp::kMax:
      return true;
    case BinaryOp::kMul:
      return binary->lhs().Is<IntConst>() || binary->rhs().Is<IntConst>();
    default:
      return IsDivision(binary->op()) && binary->rhs().Is<IntConst>();
  }
}

std::vector<Expr> ResultsIn(Expr value) {
  if (const auto* tuple = value.TryAs<Tuple>()) {
    return {tuple->items().begin(), tuple->items().end()};
  }
  std::vector<Expr> results;
  for (; value.Is<Logical>(); value = value.As<Logical>().lhs()) {
    results.push_back(value.As<Logical>().rhs());
  }
  results.push_back(value);
  std::ranges::reverse(results);
  return results;
}

}  // namespace

bool IsAffine(const Expr& result) {
  return !Any(result, [&](const Expr& part) {
    return !IsAffineStep(part) && (part != result || !part.Is<Compare>());
  });
}

Function ToFunction(const AffineMap& map) {
  std::vector<Var> params = map.dimensions;
  params.insert(params.end(), map.symbols.begin(), map.symbols.end());
  Expr value = map.results[0];
  if (map.is_set()) {
    for (const Expr& next : List<Expr>(map.results).subspan(1)) {
      value = Logical(LogicalOp::kAnd, std::move(value), next);
    }
  } else if (map.results.size() > 1) {
    value = Tuple(map.results);
  }
  return {FunctionType(Level::kKernel, Purity::kPure, Definitions(List<Var>()),
                       params, value.type()),
          Return(value),
          PrivateAttribute().With(std::string(kDimensionsAttribute),
                                  Index(std::ssize(map.dimensions)))};
}

std::optional<AffineMap> AsAffineMap(const Function& function) {
  const int64_t count =
      AsInt(function.attributes().Find(kDimensionsAttribute)).value_or(-1);
  const List<Var> params = function.params();
  const auto* body = function.body().TryAs<Return>();
  if (count < 0 || count > std::ssize(params) || body == nullptr ||
      !body->value() || !std::ranges::all_of(params, IsAffine)) {
    return std::nullopt;
  }
  const AffineMap map = {{params.begin(), params.begin() + count},
                         {params.begin() + count, params.end()},
                         ResultsIn(body->value())};
  const bool is_map =
      !map.results.empty() && map.results.size() <= kMaxRank &&
      std::ranges::all_of(map.results,
                          [&](const Expr& result) {
                            return result.type() == map.results[0].type() &&
                                   IsAffine(result);
                          }) &&
      StructuralEqual(ToFunction(map), function);
  return is_map ? std::optional(map) : std::nullopt;
}

}  // namespace weft
