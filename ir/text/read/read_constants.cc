// Parses constant tensors, written in place or in base64.

#include <algorithm>

#include "absl/strings/escaping.h"
#include "ir/text/read/reader.h"

namespace weft::text {

TensorType Reader::ReadStaticType() {
  const Span span = token_.span;
  const Type type = ReadType();
  const auto* tensor = type.TryAs<TensorType>();
  if (tensor == nullptr || !tensor->has_dtype() || !tensor->static_shape()) {
    Fail(span, "a constant needs a dtype and numbers for dimensions, as in ",
         "`f32[2, 3]`");
  }
  ValueOrFail(CheckedByteSize(tensor->dtype(), *tensor->static_shape()), span);
  return *tensor;
}

Expr Reader::ReadInlineConstant() {
  const Span span = Take().span;
  const TensorType type = ReadStaticType();
  if (token_.text == "elided") {
    Fail(token_.span, "this text was printed without its constants' data");
  }
  const std::vector<int64_t> shape = *type.static_shape();
  // Nothing is allocated on the word of the type alone.
  std::vector<Scalar> elements;
  ReadElements(type.dtype(), shape, elements);
  Tensor tensor = ValueOrFail(Tensor::Allocate(type.dtype(), shape), span);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.Set(i, elements[i]);
  return WithSpan(Constant(std::move(tensor)), span);
}

void Reader::ReadElements(DType dtype, List<int64_t> shape,
                          std::vector<Scalar>& out) {
  if (shape.empty()) {
    if (dtype != DType::kBool) {
      return out.push_back(ValueAs(dtype, ReadLiteral()));
    }
    const bool is_true = Accept("true");
    if (!is_true && !Accept("false")) FailExpecting("`true` or `false`");
    return out.push_back({.i = is_true ? 1 : 0});
  }
  const Span span = Expect(TokenKind::kOpenBracket, "`[`").span;
  int64_t count = 0;
  ReadList(TokenKind::kCloseBracket, [&] {
    ReadElements(dtype, shape.subspan(1), out);
    ++count;
  });
  // `[]` is enough for any empty tensor.
  if (count != shape[0] && (count > 0 || std::ranges::count(shape, 0) == 0)) {
    Fail(span, "this list has ", count, " items, but its dimension is ",
         shape[0]);
  }
}

// Reads what follows `const` at the top level.
void Reader::ReadConstantDefinition() {
  const Token name = Expect(TokenKind::kConstantName, "a name such as `$w`");
  Expect(TokenKind::kColon, "`:` and a type");
  const TensorType type = ReadStaticType();
  Expect(TokenKind::kAssign, "`=`");
  const Token data = Expect(TokenKind::kString, "the bytes in base64");
  EndStatement();

  std::string bytes;
  if (!absl::Base64Unescape(data.text.substr(1, data.text.size() - 2),
                            &bytes)) {
    Fail(data.span, "this is not valid base64");
  }
  const std::vector<int64_t> shape = *type.static_shape();
  const size_t size = *CheckedByteSize(type.dtype(), shape);
  if (bytes.size() != size) {
    Fail(data.span, FormatTensorType(type.dtype(), shape), " takes ", size,
         " bytes, but this is ", bytes.size());
  }
  Tensor tensor = ValueOrFail(Tensor::Allocate(type.dtype(), shape), name.span);
  std::ranges::copy(bytes, tensor.data_as<char>());
  const Constant constant = WithSpan(
      Constant(WithName(tensor, std::string(ValueOf(name)))), name.span);
  if (!constants_.try_emplace(ValueOf(name), constant).second) {
    Fail(name.span, name.text, " is already defined");
  }
}

Expr Reader::ReadConstantUse() {
  const Token name = Take();
  const auto entry = constants_.find(ValueOf(name));
  if (entry == constants_.end()) {
    FailIfInDoubt(name);
    Fail(name.span, "the constant ", name.text,
         " is not defined; is the file truncated?");
  }
  return entry->second;
}

}  // namespace weft::text
