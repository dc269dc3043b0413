#include "ir/text/read/parse_error.h"

#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"

namespace weft::text {

void ErrorList::Add(const char* at, const absl::Status& error) {
  if (error.ok()) return;
  const size_t line = text_.find('\n', at - text_.data());
  if (by_line_.contains(line)) return;
  if (by_line_.size() == kLimit) {
    is_cut_short_ = true;
    throw StopParsing();
  }
  (empty() ? first_ : by_line_[line]) = error;
  by_line_.try_emplace(line);
}

absl::Status ErrorList::Joined() const {
  std::string message(first_.message());
  for (const auto& [line, error] : by_line_) {
    if (!error.ok()) absl::StrAppend(&message, "\nerror: ", error.message());
  }
  if (is_cut_short_) {
    absl::StrAppend(&message, "\nthere are more errors than these ", kLimit);
  }
  absl::Status joined(first_.code(), message);
  first_.ForEachPayload([&](auto key, const absl::Cord& payload) {
    joined.SetPayload(key, payload);
  });
  return joined;
}

}  // namespace weft::text
