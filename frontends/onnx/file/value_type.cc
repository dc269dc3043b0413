#include "frontends/onnx/file/value_type.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace weft::onnx_import {

std::optional<ValueType> ValueType::Parse(std::string_view text) {
  const std::vector<std::string> words = absl::StrSplit(
      std::string(text), absl::ByAnyChar("(,)"), absl::SkipEmpty());
  if (words.empty()) return std::nullopt;
  const auto map = std::find(words.begin(), words.end() - 1, "map");
  const bool is_sequence = std::ranges::count(words, "seq") > 0;
  ValueType type = {.kind = is_sequence ? Kind::kSequence : Kind::kTensor,
                    .element = ElementTypeNamed(words.back()),
                    .is_optional = words.front() == "optional"};
  if (map != words.end() - 1) {
    type.kind = is_sequence ? Kind::kSequenceOfMaps : Kind::kMap;
    type.key = ElementTypeNamed(map[1]);
  }
  if (type.element == nullptr || type.ToString() != text) return std::nullopt;
  return type;
}

std::string ValueType::ToString() const {
  std::string text = absl::StrCat("tensor(", element->name, ")");
  if (key != nullptr) text = absl::StrCat("map(", key->name, ",", text, ")");
  if (kind == Kind::kSequence || kind == Kind::kSequenceOfMaps)
    text = absl::StrCat("seq(", text, ")");
  return is_optional ? absl::StrCat("optional(", text, ")") : text;
}

std::vector<std::string> ValueType::PortNames(const std::string& name) const {
  std::vector<std::string> names = {name};
  if (kind == Kind::kSequence)
    names = {name + ".elements", absl::StrCat(name, kShapesSuffix)};
  if (key != nullptr) names = {name + ".keys", name + ".values"};
  if (is_optional) names.push_back(name + ".present");
  return names;
}

}  // namespace weft::onnx_import
