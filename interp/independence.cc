#include "interp/independence.h"

#include <algorithm>
#include <iterator>

namespace weft::interp {

const For* IndependenceChecker::Read(Touches& element) const {
  // A read from an earlier iteration conflicts with all that this one does.
  if (LoopPast(element.read) == nullptr) element.read = now_;
  return LoopPast(element.written);
}

const For* IndependenceChecker::Write(Touches& element) const {
  const For* const writer = LoopPast(element.written);
  element.written = now_;
  return writer != nullptr ? writer : LoopPast(element.read);
}

const For* IndependenceChecker::LoopPast(uint64_t time) const {
  const auto later =
      std::ranges::upper_bound(loops_, time, {}, &RunningLoop::start);
  if (later == loops_.begin()) return nullptr;
  const RunningLoop& innermost = *std::prev(later);
  return time < innermost.iteration_start ? innermost.loop : nullptr;
}

}  // namespace weft::interp
