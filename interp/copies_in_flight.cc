#include "interp/copies_in_flight.h"

namespace weft::interp {

void CopiesInFlight::Start(const void* tag, Span span,
                           absl::FunctionRef<void()> copy) {
  starting_ = &copies_[tag];
  starting_->span = span;
  const size_t first = starting_->touches.size();
  copy();
  Count(*std::exchange(starting_, nullptr), first, 1);
}

bool CopiesInFlight::Wait(const void* tag) {
  const auto copy = copies_.extract(tag);
  if (copy) Count(copy.mapped(), 0, -1);
  return !copy.empty();
}

void CopiesInFlight::Count(const Copy& copy, size_t first, int change) {
  for (size_t i = first; i < copy.touches.size(); ++i) {
    const auto [element, writes] = copy.touches[i];
    Users& users = users_[element];
    (writes ? users.writers : users.readers) += change;
    if (users.readers == 0 && users.writers == 0) users_.erase(element);
  }
}

bool CopiesInFlight::Touch(const void* element, bool writes) {
  if (starting_ != nullptr) starting_->touches.emplace_back(element, writes);
  const auto users = users_.find(element);
  return users == users_.end() || (!writes && users->second.writers == 0);
}

std::optional<Span> CopiesInFlight::Unfinished() const {
  if (copies_.empty()) return std::nullopt;
  return copies_.begin()->second.span;
}

}  // namespace weft::interp
