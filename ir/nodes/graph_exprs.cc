#include "ir/nodes/graph_exprs.h"

#include <algorithm>

#include "ir/type_lattice.h"

namespace weft {
namespace {

std::string_view BytesOf(const Tensor& tensor) {
  return {tensor.data_as<const char>(),
          static_cast<size_t>(tensor.byte_size())};
}

}  // namespace

bool Constant::Payload::operator==(const Payload& other) const {
  return tensor.byte_size() == other.tensor.byte_size() &&
         (tensor.data() == other.tensor.data() ||
          BytesOf(tensor) == BytesOf(other.tensor));
}

std::pair<std::string_view, std::string_view> Constant::Payload::Sample()
    const {
  const std::string_view bytes = BytesOf(tensor);
  const size_t length = std::min<size_t>(bytes.size(), 1024);
  return {bytes.substr(0, length), bytes.substr(bytes.size() - length)};
}

Constant::Constant(Tensor tensor) {
  TensorType type = TensorType::Static(tensor.dtype(), tensor.shape());
  InitLeaf(StaticKind(), 0, std::move(type), Payload{std::move(tensor)});
}

Type Tuple::DeriveType() const {
  std::vector<Type> types;
  types.reserve(items().size());
  for (const Expr& item : items()) types.push_back(item.type());
  return TupleType(types);
}

Type TupleItem::DeriveType() const {
  const auto* type = tuple().type().TryAs<TupleType>();
  if (type == nullptr || index() >= type->items().size()) {
    return OpaqueType(Opaque::kObject);
  }
  return type->items()[index()];
}

Shape Shape::Of(List<int64_t> values) {
  std::vector<Expr> dims;
  dims.reserve(values.size());
  for (const int64_t value : values) dims.push_back(Index(value));
  return Shape(dims);
}

std::optional<std::vector<int64_t>> Shape::constants() const {
  return TensorType(std::nullopt, dims()).static_shape();
}

Type Shape::DeriveType() const {
  std::vector<Expr> known;
  known.reserve(dims().size());
  for (const Expr& dim : dims()) {
    known.push_back(IsDimension(dim) ? dim : Expr());
  }
  return ShapeType(known);
}

Attributes::Attributes(List<Attribute> entries) {
  if (entries.empty()) return;
  std::vector<Attribute> sorted(entries.begin(), entries.end());
  std::ranges::sort(sorted, {}, &Attribute::name);
  Init(StaticKind(), 0, Node(), sorted);
}

Expr Attributes::Find(std::string_view name) const {
  for (const Attribute& entry : all()) {
    if (entry.name() == name) return entry.value();
  }
  return {};
}

Attributes Attributes::With(std::string name, Expr value) const {
  std::vector<Attribute> kept;
  for (const Attribute& entry : all()) {
    if (entry.name() != name) kept.push_back(entry);
  }
  if (value) kept.emplace_back(std::move(name), std::move(value));
  return Attributes(kept);
}

Type Function::DeriveType() const {
  const FunctionType& old = signature();
  if (old.tag() == tag() && old.symbols() == symbols() &&
      old.params() == params() && old.result() == result()) {
    return old;
  }
  FunctionType type(old.level(), old.purity(), symbols(), params(), result());
  type.set_tag(tag());
  return type;
}

}  // namespace weft
