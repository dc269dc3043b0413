#include "runtime/machine/object_pool.h"

namespace weft {
namespace {

constexpr size_t kMostSpares = 1 << 12;

}  // namespace

void Clear(Value& value) {
  if (auto* tuple = std::get_if<TupleValue>(&value)) {
    tuple->items.clear();
  } else if (auto* shape = std::get_if<ShapeValue>(&value)) {
    shape->dims.clear();
  } else {
    value.emplace<Handle>();
  }
}

Object ObjectPool::Own(Value value) {
  Object object;
  std::visit([&]<class T>(T& held) { Make<T>(object) = std::move(held); },
             static_cast<Value::variant&>(value));
  return object;
}

void ObjectPool::Release(Object& object) {
  if (object.use_count() != 1) return object.reset();
  auto& value = const_cast<Value&>(*object);
  std::vector<Object>* spares = &others_;
  if (std::holds_alternative<TupleValue>(value)) spares = &tuples_;
  if (std::holds_alternative<ShapeValue>(value)) spares = &shapes_;
  if (spares->size() == kMostSpares) return object.reset();
  Clear(value);
  spares->push_back(std::move(object));
}

}  // namespace weft
