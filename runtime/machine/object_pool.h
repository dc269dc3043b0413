// The objects that a host program's registers refer to. Dead ones are used
// again, so that a repeated call allocates none.

#ifndef WEFT_RUNTIME_MACHINE_OBJECT_POOL_H_
#define WEFT_RUNTIME_MACHINE_OBJECT_POOL_H_

#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/value.h"

namespace weft {

// It has no owner if it borrows an argument or a constant.
using Object = std::shared_ptr<const Value>;

inline Object Borrow(const Value& value) { return {Object(), &value}; }

// Lets go of what `value` refers to. A list keeps its room.
void Clear(Value& value);

// For one thread at a time. Its objects may go to any thread, and outlive it.
class ObjectPool {
 public:
  // Makes `object` a new, empty T, for the caller to fill.
  template <class T>
  T& Make(Object& object) {
    std::vector<Object>& spares = SparesFor<T>();
    if (spares.empty()) {
      object = std::make_shared<Value>(T());
    } else {
      object = std::move(spares.back());
      spares.pop_back();
    }
    auto& value = const_cast<Value&>(*object);
    T* const kept = std::get_if<T>(&value);
    return kept != nullptr ? *kept : value.emplace<T>();
  }

  Object Own(Value value);

  // Resets `object`.
  void Release(Object& object);

 private:
  template <class T>
  std::vector<Object>& SparesFor() {
    if constexpr (std::is_same_v<T, TupleValue>) return tuples_;
    if constexpr (std::is_same_v<T, ShapeValue>) return shapes_;
    return others_;
  }

  std::vector<Object> tuples_;
  std::vector<Object> shapes_;
  std::vector<Object> others_;
};

}  // namespace weft

#endif  // WEFT_RUNTIME_MACHINE_OBJECT_POOL_H_
