#include "ir/nodes/scalar_exprs.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ir/type_lattice.h"

namespace weft {

FloatConst::FloatConst(DType dtype, double value) {
  // The text has one NaN, so the IR has one too.
  const double held = std::isnan(value)
                          ? std::numeric_limits<double>::quiet_NaN()
                          : RoundToFloat(dtype, value);
  InitLeaf(StaticKind(), 0, ScalarType(dtype), std::bit_cast<Payload>(held));
}

Type Conditional::DeriveType() const {
  return CommonSupertype(if_true().type(), if_false().type());
}

Type Block::DeriveType() const {
  return EraseDefinitions(result().type(), body());
}

Type Load::DeriveType() const {
  int lanes = 1;
  for (const Expr& index : indices()) lanes = std::max(lanes, index.lanes());
  const bool is_tensor = buffer().type().Is<TensorType>();
  return ScalarType(is_tensor ? buffer().dtype() : DType::kBool, lanes);
}

Type Shuffle::DeriveType() const {
  const size_t lanes =
      std::clamp<size_t>(picks().children().size(), 1, kMaxLanes);
  return ScalarType(vectors().empty() ? DType::kBool : vectors()[0].dtype(),
                    static_cast<int>(lanes));
}

Combiner Combiner::Of(BinaryOp op, const Type& type) {
  const Var a("a", type);
  const Var b("b", type);
  return {{a, b}, Binary(op, a, b)};
}

std::optional<BinaryOp> Combiner::AsOperator() const {
  const auto* binary = result().TryAs<Binary>();
  if (binary == nullptr || params().size() != 2 ||
      binary->lhs() != params()[0] || binary->rhs() != params()[1]) {
    return std::nullopt;
  }
  return binary->op();
}

}  // namespace weft
