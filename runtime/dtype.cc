#include "runtime/dtype.h"

#include <iterator>

namespace weft {
namespace {

constexpr std::string_view kNames[] = {
    "bool", "i8",  "i16", "i32",  "i64", "u8",  "u16",
    "u32",  "u64", "f16", "bf16", "f32", "f64", "index",
};
static_assert(std::size(kNames) == kNumDTypes);

}  // namespace

std::string_view DTypeName(DType dtype) {
  return kNames[static_cast<int>(dtype)];
}

std::optional<DType> ParseDType(std::string_view name) {
  for (int i = 0; i < kNumDTypes; ++i) {
    if (kNames[i] == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

}  // namespace weft
