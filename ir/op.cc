#include "ir/op.h"

#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

namespace weft {
namespace {

struct Registry {
  std::shared_mutex mutex;
  std::map<std::string_view, OpDefinition> ops;
  std::vector<decltype(ops)::node_type> replaced;
};

Registry& GetRegistry() {
  static auto* const registry = new Registry;
  return *registry;
}

}  // namespace

List<Expr> OpCall::dims(size_t arg) const {
  const auto* shape = args_[arg].type().TryAs<ShapeType>();
  return shape != nullptr ? shape->dims() : DimsOf(args_[arg]);
}

Expr OpCall::Find(std::string_view name) const {
  if (Expr given = attributes_.Find(name)) return given;
  for (const AttributeSpec& spec : op_.attributes) {
    if (spec.name == name) return spec.default_value;
  }
  WEFT_CHECK(false, op_.name, " has no attribute ", name);
  return {};
}

int64_t OpCall::Int(std::string_view name) const {
  return Find(name).As<IntConst>().value();
}

double OpCall::Float(std::string_view name) const {
  const Expr value = Find(name);
  const auto* whole = value.TryAs<IntConst>();
  return whole != nullptr ? static_cast<double>(whole->value())
                          : value.As<FloatConst>().value();
}

std::vector<int64_t> OpCall::Ints(std::string_view name) const {
  const Expr value = Find(name);
  std::vector<int64_t> values;
  for (const Expr& dim : value.As<Shape>().dims()) {
    values.push_back(dim.As<IntConst>().value());
  }
  return values;
}

std::string OpCall::Text(std::string_view name) const {
  return Find(name).As<String>().value();
}

Type OpCall::TypeArgument(std::string_view name) const {
  return Find(name).As<TypeValue>().value();
}

std::vector<Assert> PreconditionsOf(const OpCall& call) {
  if (!call.op().preconditions) return {};
  std::vector<Assert> open;
  for (Assert& check : call.op().preconditions(call)) {
    if (AsInt(check.condition()) != 1)
      open.push_back(WithSpan(std::move(check), call.span()));
  }
  return open;
}

bool RegisterOps(std::vector<OpDefinition> definitions) {
  Registry& registry = GetRegistry();
  const std::unique_lock lock(registry.mutex);
  for (OpDefinition& definition : definitions) {
    const std::string_view name = definition.name;
    const bool is_new =
        registry.ops.emplace(name, std::move(definition)).second;
    WEFT_CHECK(is_new, "two ops are named ", name);
  }
  return true;
}

namespace internal {

// NOLINTNEXTLINE(misc-use-internal-linkage): ir/op_replacement.h declares it.
void ReplaceOp(OpDefinition definition) {
  Registry& registry = GetRegistry();
  const std::unique_lock lock(registry.mutex);
  const std::string_view name = definition.name;
  if (auto old = registry.ops.extract(name))
    registry.replaced.push_back(std::move(old));
  registry.ops.emplace(name, std::move(definition));
}

}  // namespace internal

const OpDefinition* FindOp(std::string_view name) {
  Registry& registry = GetRegistry();
  const std::shared_lock lock(registry.mutex);
  const auto found = registry.ops.find(name);
  return found == registry.ops.end() ? nullptr : &found->second;
}

std::vector<const OpDefinition*> AllOps() {
  Registry& registry = GetRegistry();
  const std::shared_lock lock(registry.mutex);
  std::vector<const OpDefinition*> ops;
  ops.reserve(registry.ops.size());
  for (const auto& [name, definition] : registry.ops) {
    ops.push_back(&definition);
  }
  return ops;
}

}  // namespace weft
