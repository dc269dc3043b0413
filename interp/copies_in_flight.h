// The DMA copies that were started and not yet waited for. The interpreter
// makes a copy at once, and then reports whatever could tell when it was really
// made.

#ifndef WEFT_INTERP_COPIES_IN_FLIGHT_H_
#define WEFT_INTERP_COPIES_IN_FLIGHT_H_

#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "ir/span.h"

namespace weft::interp {

// Elements and tags are known by their addresses.
class CopiesInFlight {
 public:
  bool active() const { return !copies_.empty(); }

  // The elements that `copy` touches are in flight from then on.
  void Start(const void* tag, Span span, absl::FunctionRef<void()> copy);
  // False if nothing was started with this tag.
  bool Wait(const void* tag);
  // Records an access. False if it races with a copy.
  bool Touch(const void* element, bool writes);
  // Where one that is still in flight was started.
  std::optional<Span> Unfinished() const;

 private:
  struct Copy {
    Span span;
    std::vector<std::pair<const void*, bool>> touches;
  };
  struct Users {
    int readers = 0;
    int writers = 0;
  };

  void Count(const Copy& copy, size_t first, int change);

  absl::flat_hash_map<const void*, Copy> copies_;
  absl::flat_hash_map<const void*, Users> users_;
  Copy* starting_ = nullptr;
};

}  // namespace weft::interp

#endif  // WEFT_INTERP_COPIES_IN_FLIGHT_H_
