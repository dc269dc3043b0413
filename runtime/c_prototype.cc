#include "runtime/c_prototype.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

struct NamedType {
  std::string_view name;
  std::optional<DType> dtype;
};

using enum DType;

constexpr auto kTypes = std::to_array<NamedType>({
    {"void", {}},         {"char", {}},
    {"bool", kBool},      {"_Bool", kBool},
    {"float", kF32},      {"double", kF64},
    {"int8_t", kI8},      {"uint8_t", kU8},
    {"int16_t", kI16},    {"uint16_t", kU16},
    {"int32_t", kI32},    {"uint32_t", kU32},
    {"int64_t", kI64},    {"uint64_t", kU64},
    {"signed char", kI8}, {"unsigned char", kU8},
    {"short", kI16},      {"unsigned short", kU16},
    {"int", kI32},        {"unsigned int", kU32},
    {"long", kI64},       {"unsigned long", kU64},
    {"long long", kI64},  {"unsigned long long", kU64},
    {"ptrdiff_t", kI64},  {"size_t", kU64},
    {"ssize_t", kI64},    {"unsigned", kU32},
});

// Whether it could name a parameter. The end of `long double` cannot.
bool IsName(std::string_view word) {
  return std::ranges::all_of(
             word, [](char c) { return absl::ascii_isalnum(c) || c == '_'; }) &&
         std::ranges::count(kTypes, word, &NamedType::name) == 0 &&
         word != "complex" && word != "_Complex" && word != "__int128";
}

// Gives the type, and the name that follows it, if any.
absl::StatusOr<std::pair<CType, std::string>> ParseDeclaration(
    std::string_view text) {
  std::vector<std::string> words =
      absl::StrSplit(absl::StrReplaceAll(text, {{"*", " * "}}),
                     absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
  std::erase(words, "const");
  std::erase(words, "restrict");
  std::string name;
  if (words.size() > 1 && IsName(words.back())) {
    name = std::move(words.back());
    words.pop_back();
  }
  const bool is_pointer = !words.empty() && words.back() == "*";
  if (is_pointer) words.pop_back();
  const std::string spelling = absl::StrJoin(words, " ");
  const auto* const type =
      std::ranges::find(kTypes, spelling, &NamedType::name);
  if (type == kTypes.end() || (spelling == "char" && !is_pointer)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "Weft cannot pass `", absl::StripAsciiWhitespace(text),
        "`; use float, double, bool, an integer type or a pointer to one"));
  }
  return std::pair(CType{type->dtype, is_pointer}, name);
}

}  // namespace

absl::StatusOr<CPrototype> ParseCPrototype(std::string_view text) {
  const absl::Status malformed = absl::InvalidArgumentError(absl::StrCat(
      "expected a C prototype such as `double cbrt(double)`, but got `", text,
      "`"));
  text = absl::StripSuffix(absl::StripAsciiWhitespace(text), ";");
  const size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) return malformed;
  text.remove_suffix(1);
  WEFT_ASSIGN_OR_RETURN(const auto head,
                        ParseDeclaration(text.substr(0, open)));
  if (head.second.empty()) return malformed;
  CPrototype prototype = {head.second, head.first, {}};
  const std::string_view list =
      absl::StripAsciiWhitespace(text.substr(open + 1));
  if (list.empty() || list == "void") return prototype;
  for (const std::string_view each : absl::StrSplit(list, ',')) {
    WEFT_ASSIGN_OR_RETURN(const auto param, ParseDeclaration(each));
    if (!param.first.is_pointer && !param.first.dtype) return malformed;
    prototype.params.push_back(param.first);
  }
  return prototype;
}

}  // namespace weft
