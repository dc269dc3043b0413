#include "transforms/graph/stored_sizes.h"

#include <cstdint>
#include <optional>

#include "ir/arithmetic.h"
#include "ir/walk.h"

namespace weft {

StoredSizes::StoredSizes(const Node& root) {
  Walk<Sharing::kDag>(root, [&](const Let& let) { Learn(let); });
}

void StoredSizes::Learn(const Let& let) {
  if (const std::optional<Literals> literals = Behind(let.value()))
    constants_[let.var()] = *literals;
}

std::optional<StoredSizes::Literals> StoredSizes::Behind(
    const Expr& value) const {
  Literals sum;
  const bool varies = Any(value, [&](const Node& part) {
    if (const auto* literal = part.TryAs<Constant>()) {
      const auto bytes = static_cast<double>(literal->tensor().size() *
                                             ByteWidth(literal->dtype()));
      sum.bytes += bytes;
      sum.narrow_bytes += ByteWidth(literal->dtype()) < 4 ? bytes : 0;
    }
    if (!part.Is<Var>()) return part.Is<Stmt>();
    const auto known = constants_.find(part.As<Var>());
    if (known == constants_.end()) return true;
    sum.bytes += known->second.bytes;
    sum.narrow_bytes += known->second.narrow_bytes;
    return false;
  });
  return varies ? std::nullopt : std::optional(sum);
}

bool StoredSizes::Expands(const Expr& value, int64_t free_bytes) const {
  const auto* type = value.type().TryAs<TensorType>();
  if (type == nullptr || !type->is_complete()) return false;
  const std::optional<Literals> literals = Behind(value);
  const double bytes =
      static_cast<double>(AsInt(Product(type->dims())).value_or(0)) *
      ByteWidth(type->dtype());
  return literals && bytes > static_cast<double>(free_bytes) &&
         bytes > 1.75 * literals->bytes;
}

bool StoredSizes::Widens(const Expr& value, int64_t free_bytes) const {
  if (!Expands(value, free_bytes)) return false;
  // One narrow number, such as a zero point or a filler, is no weight.
  const Literals literals = *Behind(value);
  return literals.narrow_bytes > 64 &&
         literals.narrow_bytes >= literals.bytes / 2;
}

}  // namespace weft
