#include "driver/inputs/literal_value.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "ir/text/literals.h"
#include "runtime/status_macros.h"
#include "runtime/strings.h"
#include "runtime/value_text.h"

namespace weft {
namespace {

using enum Literal::Form;

// How much of a value a mismatch shows.
constexpr int64_t kElementsShown = 32;

bool IsBoolWord(std::string_view word) {
  return word == "true" || word == "false";
}

bool IsIntegerWord(std::string_view word) {
  if (word.starts_with('-')) word.remove_prefix(1);
  return !word.empty() && std::ranges::all_of(word, absl::ascii_isdigit);
}

absl::StatusOr<Scalar> ScalarOf(const Literal& word, DType dtype) {
  std::string_view digits = word.text;
  if (dtype == DType::kBool && IsBoolWord(digits))
    return Scalar{.i = digits == "true" ? 1 : 0};
  const bool is_negative = digits.starts_with('-');
  if (is_negative || digits.starts_with('+')) digits.remove_prefix(1);
  const absl::StatusOr<Scalar> value =
      text::NumberAs(dtype, digits, is_negative);
  if (!value.ok()) return Locate(value.status(), word.span);
  return value;
}

// The words of a number or a nested list, in row-major order.
struct Elements {
  std::vector<int64_t> shape;
  std::vector<const Literal*> words;

  static absl::StatusOr<Elements> Of(const Literal& root) {
    Elements elements;
    for (const Literal* list = &root; list != nullptr && list->form == kList;
         list = list->items.empty() ? nullptr : &list->items.front()) {
      elements.shape.push_back(std::ssize(list->items));
    }
    WEFT_RETURN_IF_ERROR(elements.Collect(root, 0));
    return elements;
  }

  absl::Status Collect(const Literal& literal, size_t axis) {
    // Strings may stand in place of all the numbers.
    const bool is_leaf =
        literal.form == (words.empty() ? literal.form : words[0]->form) &&
        (literal.form == kWord || literal.form == kString);
    if (!is_leaf && literal.form != kList) {
      return ErrorAt(literal.span, "expected a number or a list");
    }
    const bool fits =
        axis == shape.size()
            ? is_leaf
            : literal.form == kList && std::ssize(literal.items) == shape[axis];
    if (!fits) {
      return ErrorAt(literal.span,
                     "the list is ragged: its items differ in shape");
    }
    if (is_leaf) words.push_back(&literal);
    for (const Literal& item : literal.items) {
      WEFT_RETURN_IF_ERROR(Collect(item, axis + 1));
    }
    return absl::OkStatus();
  }

  DType DefaultDType() const {
    if (words.empty()) return DType::kF32;
    if (IsBoolWord(words[0]->text)) return DType::kBool;
    return std::ranges::all_of(words, IsIntegerWord, &Literal::text)
               ? DType::kIndex
               : DType::kF32;
  }

  // An empty list shows no dimension after its first zero, and `[]` stands for
  // any empty tensor.
  void CompleteEmptyShape(List<Expr> dims, const SymbolBindings& symbols) {
    std::vector<int64_t> stated;
    for (const Expr& dim : dims) {
      stated.push_back(symbols.Evaluate(dim).value_or(0));
    }
    if (shape.size() == 1 && std::ranges::count(stated, 0) > 0) shape.clear();
    while (shape.size() < stated.size()) shape.push_back(stated[shape.size()]);
  }
};

absl::StatusOr<Value> NumericValue(const Literal& literal, const Type& type,
                                   const SymbolBindings& symbols) {
  WEFT_ASSIGN_OR_RETURN(Elements elements, Elements::Of(literal));
  const auto* tensor_type = type.TryAs<TensorType>();
  if (!elements.words.empty() && elements.words[0]->form == kString) {
    if (tensor_type == nullptr || !tensor_type->has_dtype() ||
        type.dtype() != DType::kU8)
      return ErrorAt(elements.words[0]->span, "expected a number or a list");
    std::vector<std::string> strings;
    for (const Literal* word : elements.words) strings.push_back(word->text);
    return StringsAsBytes(elements.shape, strings);
  }
  DType dtype = elements.DefaultDType();
  if (type.Is<ScalarType>() || (tensor_type && tensor_type->has_dtype())) {
    dtype = type.dtype();
  }
  const bool is_shape = type.Is<ShapeType>() && elements.shape.size() == 1;
  dtype = is_shape ? DType::kIndex : literal.dtype.value_or(dtype);
  if (tensor_type != nullptr && elements.words.empty()) {
    elements.CompleteEmptyShape(tensor_type->dims(), symbols);
  }
  WEFT_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(dtype, elements.shape));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(const Scalar element,
                          ScalarOf(*elements.words[i], dtype));
    tensor.Set(i, element);
  }
  if (is_shape) {
    const int64_t* dims = tensor.data_as<int64_t>();
    return ShapeValue{{dims, dims + tensor.size()}};
  }
  if (literal.form == kList || tensor_type != nullptr) return tensor;
  return ScalarValue{dtype, tensor.Get(0)};
}

bool HasEmptyList(const Literal& literal) {
  return (literal.form == kList && literal.items.empty()) ||
         std::ranges::any_of(literal.items, HasEmptyList);
}

Type TypeOfLeaf(const Value& value) {
  if (const auto* scalar = std::get_if<ScalarValue>(&value)) {
    return ScalarType(scalar->dtype);
  }
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    return TensorType::Static(tensor->dtype(), tensor->shape());
  }
  if (std::holds_alternative<ShapeValue>(value)) return ShapeType::Unranked();
  return OpaqueType(Opaque::kObject);
}

Tensor AsTensor(const ScalarValue& scalar, Scalar& storage) {
  Tensor tensor = Tensor::Wrap(scalar.dtype, {}, &storage, nullptr);
  tensor.Set(0, scalar.scalar);
  return tensor;
}

// Neither is a tuple.
absl::Status CompareLeaves(const Value& actual, const Value& expected,
                           Tolerance tolerance) {
  const absl::Status mismatch = absl::InvalidArgumentError(
      absl::StrCat("expected ", FormatValue(expected, kElementsShown),
                   ", but got ", FormatValue(actual, kElementsShown)));
  if (FormatValueType(actual) != FormatValueType(expected)) {
    return absl::InvalidArgumentError(
        absl::StrCat(mismatch.message(), ": ", FormatValueType(actual),
                     ", not ", FormatValueType(expected)));
  }
  if (const auto* tensor = std::get_if<Tensor>(&actual)) {
    const absl::Status status =
        CompareTensors(*tensor, std::get<Tensor>(expected), tolerance);
    if (status.ok()) return status;
    return absl::InvalidArgumentError(
        absl::StrCat(mismatch.message(), ": ", status.message()));
  }
  bool is_equal = FormatValue(actual, 0) == FormatValue(expected, 0);
  if (const auto* scalar = std::get_if<ScalarValue>(&actual)) {
    Scalar storage[2];
    is_equal =
        CompareTensors(AsTensor(*scalar, storage[0]),
                       AsTensor(std::get<ScalarValue>(expected), storage[1]),
                       tolerance)
            .ok();
  }
  return is_equal ? absl::OkStatus() : mismatch;
}

}  // namespace

absl::StatusOr<Value> LiteralValue(const Literal& literal, const Type& type,
                                   const SymbolBindings& symbols) {
  if (literal.form == kString) return literal.text;
  if (literal.form == kType) return TypeName{literal.text};
  if (literal.form == kWord || literal.form == kList) {
    return NumericValue(literal, type, symbols);
  }
  const auto* tuple_type = type.TryAs<TupleType>();
  if (literal.form == kGroup &&
      (tuple_type == nullptr || tuple_type->items().size() != 1)) {
    return LiteralValue(literal.items[0], type, symbols);
  }
  TupleValue tuple;
  for (size_t i = 0; i < literal.items.size(); ++i) {
    const Type item_type =
        tuple_type != nullptr && i < tuple_type->items().size()
            ? tuple_type->items()[i]
            : OpaqueType(Opaque::kObject);
    WEFT_ASSIGN_OR_RETURN(tuple.items.emplace_back(),
                          LiteralValue(literal.items[i], item_type, symbols));
  }
  return tuple;
}

absl::StatusOr<std::vector<Value>> LiteralArguments(List<Literal> literals,
                                                    List<Var> params) {
  std::vector<Value> args(params.size());
  SymbolBindings symbols;
  for (const bool empty_lists : {false, true}) {
    for (size_t i = 0; i < params.size(); ++i) {
      if (HasEmptyList(literals[i]) != empty_lists) continue;
      WEFT_ASSIGN_OR_RETURN(
          args[i], LiteralValue(literals[i], params[i].type(), symbols));
      symbols.Accept(args[i], params[i]);
    }
  }
  return args;
}

absl::Status CompareWithLiteral(const Value& actual, const Literal& expected,
                                Tolerance tolerance) {
  const auto* tuple = std::get_if<TupleValue>(&actual);
  const bool lists_items = expected.form == kTuple || expected.form == kGroup;
  if (tuple != nullptr && lists_items &&
      tuple->items.size() == expected.items.size()) {
    for (size_t i = 0; i < tuple->items.size(); ++i) {
      WEFT_RETURN_IF_ERROR(
          CompareWithLiteral(tuple->items[i], expected.items[i], tolerance));
    }
    return absl::OkStatus();
  }
  if (expected.form == kGroup) {
    return CompareWithLiteral(actual, expected.items[0], tolerance);
  }
  WEFT_ASSIGN_OR_RETURN(const Value value,
                        LiteralValue(expected, TypeOfLeaf(actual), {}));
  return Locate(CompareLeaves(actual, value, tolerance), expected.span);
}

}  // namespace weft
