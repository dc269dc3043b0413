#include "ir/nodes/types.h"

#include <algorithm>
#include <array>

#include "ir/nodes/scalar_exprs.h"

namespace weft {
namespace {

// One immortal node for each tag, that is, for each dtype and lane count.
class ScalarTypeTable {
 public:
  static constexpr size_t kTags = size_t{kMaxLanes + 1} * 16;

  constexpr ScalarTypeTable() {
    for (size_t tag = 0; tag < kTags; ++tag) nodes_[tag].data.tag = tag;
  }
  internal::NodeData& operator[](size_t tag) { return nodes_[tag].data; }

 private:
  // A union, so that no destructor runs while other statics use the types.
  union Entry {
    constexpr Entry() : data() {}
    ~Entry() {}  // NOLINT(modernize-use-equals-default)
    internal::NodeData data;
  };
  std::array<Entry, kTags> nodes_;
};

constinit ScalarTypeTable scalar_types;

}  // namespace

ScalarType::ScalarType(DType dtype, int lanes) {
  WEFT_CHECK(lanes >= 1 && lanes <= kMaxLanes);
  static_cast<Node&>(*this) = internal::NodeEditor::Immortal(
      scalar_types[(lanes << kDTypeBits) | static_cast<int>(dtype)]);
}

TensorType::TensorType(std::optional<DType> dtype, List<Expr> dims) {
  Init(StaticKind(), dtype ? static_cast<int>(*dtype) : kAnyDType, Node(),
       Var(), dims);
}

TensorType TensorType::Static(DType dtype, List<int64_t> dims) {
  std::vector<Expr> exprs;
  exprs.reserve(dims.size());
  for (const int64_t dim : dims) exprs.push_back(Index(dim));
  return {dtype, exprs};
}

TensorType TensorType::Unranked(std::optional<DType> dtype, Var shape) {
  TensorType type(dtype, {});
  type.set_tag(type.tag() | kAnyRank);
  type.set_shape(std::move(shape));
  return type;
}

bool TensorType::is_complete() const {
  return has_dtype() && has_rank() &&
         std::ranges::all_of(
             dims(), [](const Expr& dim) { return static_cast<bool>(dim); });
}

std::optional<std::vector<int64_t>> TensorType::static_shape() const {
  if (!has_rank()) return std::nullopt;
  std::vector<int64_t> shape;
  for (const Expr& dim : dims()) {
    const std::optional<int64_t> extent = AsInt(dim);
    if (!extent) return std::nullopt;
    shape.push_back(*extent);
  }
  return shape;
}

ShapeType ShapeType::Unranked() {
  ShapeType type(List<Expr>{});
  type.set_tag(1);
  return type;
}

}  // namespace weft
