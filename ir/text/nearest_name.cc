#include "ir/text/nearest_name.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"

namespace weft {
namespace {

// The search is quadratic in the length, and nobody types such a name.
constexpr size_t kMaxLength = 64;

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool same =
          absl::ascii_tolower(letter) == absl::ascii_tolower(b[j]);
      const size_t best =
          std::min({diagonal + (same ? 0 : 1), row[j] + 1, row[j + 1] + 1});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

}  // namespace

std::string_view NearestName(std::string_view name,
                             absl::Span<const std::string_view> known) {
  if (name.size() < 3 || name.size() > kMaxLength) return "";
  // Ties go to the first in the alphabet, whatever the order of `known`.
  std::pair<size_t, std::string_view> best(name.size() < 5 ? 2 : 3, "");
  for (const std::string_view candidate : known) {
    best = std::min(best, {EditDistance(name, candidate), candidate});
  }
  return best.second;
}

}  // namespace weft
