#include "ir/text/write/shared_nodes.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace weft::text {

void SharedNodes::Remember(const Node& node, Place place) {
  positions_[node.address()] = entries_.size();
  entries_.push_back({place});
}

size_t SharedNodes::LabelOf(const Node& node) {
  if (entries_.empty()) return 0;
  const auto position = positions_.find(node.address());
  if (position == positions_.end()) return 0;
  Entry& entry = entries_[position->second];
  if (entry.forgotten_until != 0) return 0;
  if (entry.label == 0) {
    labelled_.push_back(position->second);
    entry.label = labelled_.size();
  }
  return entry.label;
}

void SharedNodes::Forget(size_t begin, size_t end) {
  while (begin < end) {
    size_t& until = entries_[begin].forgotten_until;
    begin = std::max(begin + 1, until);
    until = std::max(until, end);
  }
}

void SharedNodes::InsertLabels(std::string& text) {
  struct Insertion {
    size_t at;
    int64_t order;  // Outer nodes are remembered later, and open first.
    std::string text;
  };
  std::vector<Insertion> insertions;
  for (const size_t position : labelled_) {
    const Entry& entry = entries_[position];
    const bool parentheses = entry.place.form == Form::kInParentheses;
    insertions.push_back(
        {entry.place.begin, -static_cast<int64_t>(position),
         entry.place.form == Form::kBody
             ? absl::StrCat(" #", entry.label, ":")
             : absl::StrCat(parentheses ? "(#" : "#", entry.label, " = ")});
    if (parentheses) insertions.push_back({entry.place.end, 0, ")"});
  }
  *this = SharedNodes();
  if (insertions.empty()) return;

  std::ranges::sort(insertions, {}, [](const Insertion& insertion) {
    return std::tuple(insertion.at, insertion.order);
  });
  const size_t first = insertions.front().at;
  const std::string tail = text.substr(first);
  text.resize(first);
  size_t copied = 0;
  for (const Insertion& insertion : insertions) {
    text.append(tail, copied, insertion.at - first - copied);
    text += insertion.text;
    copied = insertion.at - first;
  }
  text.append(tail, copied);
}

}  // namespace weft::text
