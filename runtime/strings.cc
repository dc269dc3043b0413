#include "runtime/strings.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"

namespace weft {

absl::StatusOr<Tensor> StringsAsBytes(Extents shape,
                                      absl::Span<const std::string> strings) {
  WEFT_ASSIGN_OR_RETURN(const int64_t count,
                        CheckedByteSize(DType::kU8, shape));
  if (count != std::ssize(strings)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the shape needs ", count, " strings, but there are ", strings.size()));
  }
  int64_t width = 1;
  for (const std::string& each : strings) {
    if (each.find('\0') != std::string::npos)
      return absl::UnimplementedError("a string with a zero byte");
    width = std::max(width, std::ssize(each));
  }
  std::vector<int64_t> extents(shape.begin(), shape.end());
  extents.push_back(width);
  WEFT_ASSIGN_OR_RETURN(Tensor bytes, Tensor::Allocate(DType::kU8, extents));
  char* row = bytes.data_as<char>();
  for (const std::string& each : strings) {
    std::fill(row + each.copy(row, width), row + width, '\0');
    row += width;
  }
  return bytes;
}

int64_t StringCount(const Tensor& bytes) {
  int64_t count = 1;
  for (const int64_t extent : bytes.shape().first(bytes.rank() - 1))
    count *= extent;
  return count;
}

std::string_view StringAt(const Tensor& bytes, int64_t position) {
  const int64_t width = bytes.shape().back();
  const std::string_view row(bytes.data_as<char>() + (position * width), width);
  return row.substr(0, row.find('\0'));
}

}  // namespace weft
