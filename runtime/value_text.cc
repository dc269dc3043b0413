#include "runtime/value_text.h"

#include <variant>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace weft {
namespace {

// Tuples below this depth are shown as "(...)".
constexpr int kMaxShownDepth = 16;

template <class Formatter>
std::string Format(const Value& value, const Formatter& leaf, int depth = 0) {
  const auto* tuple = std::get_if<TupleValue>(&value);
  if (tuple == nullptr) return std::visit<std::string>(leaf, value);
  if (depth == kMaxShownDepth) return "(...)";
  const auto append = [&](std::string* out, const Value& item) {
    *out += Format(item, leaf, depth + 1);
  };
  return absl::StrCat("(", absl::StrJoin(tuple->items, ", ", append),
                      tuple->items.size() == 1 ? ",)" : ")");
}

struct TypeFormatter {
  std::string operator()(const ScalarValue& scalar) const {
    return std::string(DTypeName(scalar.dtype));
  }
  std::string operator()(const Tensor& tensor) const {
    return tensor.defined() ? FormatTensorType(tensor.dtype(), tensor.shape())
                            : "an undefined tensor";
  }
  std::string operator()(const ShapeValue& shape) const {
    return absl::StrCat("shape[", absl::StrJoin(shape.dims, ", "), "]");
  }
  const char* operator()(const std::string&) const { return "string"; }
  const char* operator()(const TypeName&) const { return "type"; }
  const char* operator()(const Handle&) const { return "handle"; }
  const char* operator()(const Closure&) const { return "function"; }
  const char* operator()(const TupleValue&) const { return "tuple"; }
};

struct ValueFormatter {
  int64_t max_elements;

  std::string operator()(const ScalarValue& scalar) const {
    return FormatScalar(scalar.dtype, scalar.scalar);
  }
  std::string operator()(const Tensor& tensor) const {
    return FormatTensorElements(tensor, max_elements);
  }
  std::string operator()(const ShapeValue& shape) const {
    return absl::StrCat("[", absl::StrJoin(shape.dims, ", "), "]");
  }
  std::string operator()(const std::string& text) const {
    return absl::StrCat("\"", absl::Utf8SafeCHexEscape(text), "\"");
  }
  std::string operator()(const TypeName& type) const { return type.text; }
  std::string operator()(const auto& opaque) const {
    return absl::StrCat("<", TypeFormatter()(opaque), ">");
  }
};

}  // namespace

std::string FormatValueType(const Value& value) {
  return Format(value, TypeFormatter());
}

std::string FormatValue(const Value& value, int64_t max_elements) {
  return Format(value, ValueFormatter{max_elements});
}

}  // namespace weft
