// The variables of one running function.

#ifndef WEFT_INTERP_FRAME_H_
#define WEFT_INTERP_FRAME_H_

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "interp/datum.h"
#include "ir/nodes.h"

namespace weft::interp {

// A variable is never defined again while it is in scope, so nothing is ever
// hidden: binding it again, as a loop or a jump does, replaces its value.
class Frame {
 public:
  // What is bound during the life of a `Region` ends with it, latest first.
  class Region {
   public:
    explicit Region(Frame& frame)
        : frame_(frame), outer_(frame.bound_.size()) {}
    Region(const Region&) = delete;
    Region& operator=(const Region&) = delete;
    ~Region() {
      for (; frame_.bound_.size() > outer_; frame_.bound_.pop_back()) {
        frame_.values_.erase(frame_.bound_.back());
      }
    }

   private:
    Frame& frame_;
    size_t outer_;
  };

  void Bind(const Var& var, Datum value) {
    if (values_.insert_or_assign(var.address(), std::move(value)).second) {
      bound_.push_back(var.address());
    }
  }

  // `Bind` invalidates what these two return.
  const Datum* Find(const Var& var) const {
    const auto entry = values_.find(var.address());
    return entry == values_.end() ? nullptr : &entry->second;
  }
  const Datum& Get(const Var& var) const {
    const Datum* const value = Find(var);
    WEFT_CHECK(value != nullptr, var.name(), " is not bound");
    return *value;
  }

 private:
  absl::flat_hash_map<const void*, Datum> values_;
  std::vector<const void*> bound_;
};

}  // namespace weft::interp

#endif  // WEFT_INTERP_FRAME_H_
