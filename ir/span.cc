#include "ir/span.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/cord.h"

namespace weft {
namespace {

constexpr std::string_view kLocatedPayload = "weft/located";
// How many bytes of a long line are shown on each side of the caret.
constexpr size_t kExcerptRadius = 100;

struct Source {
  Source(uint32_t begin, bool has_text, std::string_view name,
         std::string_view text)
      : begin(begin), has_text(has_text), name(name), text(text) {}

  // Found on demand, since most texts never get a message.
  const std::vector<uint32_t>& LineStarts() const {
    std::call_once(found_lines, [&] {
      line_starts = {0};
      for (size_t at = text.find('\n'); at != std::string::npos;
           at = text.find('\n', at + 1)) {
        line_starts.push_back(static_cast<uint32_t>(at + 1));
      }
    });
    return line_starts;
  }
  // The zero-based line that holds byte `position`.
  size_t LineOf(size_t position) const {
    const std::vector<uint32_t>& starts = LineStarts();
    return std::ranges::upper_bound(starts, position) - starts.begin() - 1;
  }

  uint32_t begin;
  bool has_text;
  std::string name;
  std::string text;
  mutable std::once_flag found_lines;
  mutable std::vector<uint32_t> line_starts;
};

class SourceTable {
 public:
  static SourceTable& Get() {
    static auto* const table = new SourceTable;
    return *table;
  }

  uint32_t Add(std::string_view name, std::string_view text, bool has_text) {
    const std::scoped_lock lock(mutex_);
    const auto known = index_.find(std::pair(name, text));
    if (known != index_.end() && known->second->has_text == has_text) {
      return known->second->begin;
    }
    if (text.size() >= std::numeric_limits<uint32_t>::max() - end_) return 0;
    const Source& source = sources_.emplace_back(end_, has_text, name, text);
    end_ += static_cast<uint32_t>(text.size() + 1);
    index_[{source.name, source.text}] = &source;
    return source.begin;
  }

  const Source& Find(uint32_t offset) {
    const std::scoped_lock lock(mutex_);
    return *(std::ranges::upper_bound(sources_, offset, {}, &Source::begin) -
             1);
  }

 private:
  std::mutex mutex_;
  std::deque<Source> sources_;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>,
                      const Source*>
      index_;
  uint32_t end_ = 1;
};

bool ContinuesCharacter(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

}  // namespace

Span Span::OfSource(std::string_view file_name, std::string_view text) {
  return Span(SourceTable::Get().Add(file_name, text, /*has_text=*/true));
}

Span Span::Named(std::string_view description) {
  return Span(SourceTable::Get().Add(description, "", /*has_text=*/false));
}

std::string Span::Location() const {
  if (!known()) return "";
  const Source& source = SourceTable::Get().Find(offset_);
  if (!source.has_text) return source.name;
  const size_t position = offset_ - source.begin;
  const size_t line = source.LineOf(position);
  const size_t start = source.LineStarts()[line];
  const std::string_view before =
      std::string_view(source.text).substr(start, position - start);
  const size_t column =
      before.size() - std::ranges::count_if(before, ContinuesCharacter);
  return absl::StrCat(source.name, ":", line + 1, ":", column + 1);
}

std::string Span::Excerpt() const {
  if (!known()) return "";
  const Source& source = SourceTable::Get().Find(offset_);
  if (!source.has_text) return "";
  const std::string_view text = source.text;
  const size_t position = offset_ - source.begin;
  size_t start = source.LineStarts()[source.LineOf(position)];
  start = std::max(start, position - std::min(position, kExcerptRadius));
  while (start < position && ContinuesCharacter(text[start])) ++start;
  std::string_view line = text.substr(start, position - start + kExcerptRadius);
  line = line.substr(0, line.find_first_of("\r\n", position - start));

  std::string shown(line);
  for (char& byte : shown) {
    // Control bytes in a binary file must not reach the terminal.
    if (static_cast<unsigned char>(byte) < ' ' && byte != '\t') byte = '?';
  }
  std::string indent;
  for (const char byte : line.substr(0, position - start)) {
    if (!ContinuesCharacter(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  return absl::StrCat(shown, "\n", indent, "^");
}

bool IsLocated(const absl::Status& status) {
  return status.GetPayload(std::string(kLocatedPayload)).has_value();
}

absl::Status Locate(const absl::Status& status, Span span) {
  if (status.ok() || !span.known() || IsLocated(status)) return status;
  const std::string excerpt = span.Excerpt();
  absl::Status located(status.code(),
                       absl::StrCat(span.Location(), ": ", status.message(),
                                    excerpt.empty() ? "" : "\n", excerpt));
  located.SetPayload(std::string(kLocatedPayload), absl::Cord());
  return located;
}

}  // namespace weft
