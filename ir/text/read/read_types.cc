// Parses types, and the symbols that they define.

#include "ir/text/read/reader.h"

namespace weft::text {

Type Reader::ReadType(Symbols symbols) {
  if (At(TokenKind::kOpenParen)) {
    return WithStack([&] { return ReadParenthesizedType(symbols); });
  }
  if (!At(TokenKind::kLabel)) {
    return WithStack([&] { return ReadNamedType(symbols); });
  }
  const Token label = token_;
  const Node node = ReadLabelUse();
  if (const auto* value = node.TryAs<TypeValue>()) return value->value();
  if (!node.Is<Type>()) Fail(label.span, label.text, " is not a type");
  return node.As<Type>();
}

Type Reader::ReadNamedType(Symbols symbols) {
  switch (token_.keyword) {
    case Keyword::kScalarType: {
      const Token name = Take();
      ScalarType type = ScalarTypeNamed(name);
      if (!At(TokenKind::kOpenBracket)) return type;
      if (type.lanes() > 1) Fail(name.span, "a tensor cannot hold vectors");
      return ReadDimensions(name, type.dtype(), symbols);
    }
    case Keyword::kTensor:
    case Keyword::kShape:
      return ReadDimensions(Take(), std::nullopt, symbols);
    case Keyword::kOpaqueType: {
      const Token name = Take();
      return WithSpan(OpaqueType(*FindByName<Opaque>(kOpaqueNames, name.text)),
                      name.span);
    }
    case Keyword::kFunc:
    case Keyword::kKernel:
    case Keyword::kImpure: {
      const size_t outer = names_.Mark();
      FunctionType signature = ReadSignature(ReadHead());
      names_.Restore(outer);
      return signature;
    }
    case Keyword::kNode:
      return ReadGenericAs<Type>("a type");
    default:
      FailExpecting("a type, such as `f32` or `f32[n]`");
  }
}

Type Reader::ReadParenthesizedType(Symbols symbols) {
  const Span span = Take().span;
  if (At(TokenKind::kLabel) && next_.kind == TokenKind::kAssign) {
    const Token label = Take();
    Take();
    Type type = ReadType(symbols);
    Expect(TokenKind::kCloseParen, "`)`");
    DefineLabel(label, type);
    return type;
  }
  std::vector<Type> items;
  bool has_comma = false;
  ReadList(TokenKind::kCloseParen, [&] {
    items.push_back(ReadType(symbols));
    has_comma |= At(TokenKind::kComma);
  });
  if (items.size() == 1 && !has_comma) return items[0];
  if (items.size() > TupleItem::kMaxIndex + 1) {
    Fail(span, "a tuple has at most ", TupleItem::kMaxIndex + 1, " items");
  }
  return WithSpan(TupleType(items), span);
}

Type Reader::ReadDimensions(const Token& name, std::optional<DType> dtype,
                            Symbols symbols) {
  const bool is_shape = name.keyword == Keyword::kShape;
  Expect(TokenKind::kOpenBracket, "`[`");
  if (Accept(TokenKind::kDots)) {
    const Var shape =
        !is_shape && At(TokenKind::kName) ? ReadVariable() : Var();
    Expect(TokenKind::kCloseBracket, "`]`");
    if (is_shape) return WithSpan(ShapeType::Unranked(), name.span);
    return WithSpan(TensorType::Unranked(dtype, shape), name.span);
  }
  Exprs dims;
  ReadList(TokenKind::kCloseBracket,
           [&] { dims.push_back(ReadDimension(symbols)); });
  if (is_shape) return WithSpan(ShapeType(dims), name.span);
  if (dims.size() > kMaxRank) {
    Fail(name.span, "a tensor has at most ", kMaxRank, " dimensions");
  }
  return WithSpan(TensorType(dtype, dims), name.span);
}

Expr Reader::ReadDimension(Symbols symbols) {
  if (Accept(TokenKind::kQuestion)) return {};
  const bool is_whole =
      next_.kind == TokenKind::kComma || next_.kind == TokenKind::kCloseBracket;
  if (symbols != nullptr && is_whole && At(TokenKind::kName) &&
      names_.Find(token_.text) == nullptr) {
    const Token name = ExpectNewName();
    Define(name, symbols->emplace_back(NewVariable(name, IndexType())));
    return symbols->back();
  }
  const bool was_in_pattern = std::exchange(in_pattern_, symbols != nullptr);
  Expr dim = ReadExpr(IndexType());
  in_pattern_ = was_in_pattern;
  return dim;
}

ScalarType Reader::ScalarTypeNamed(const Token& name) {
  const auto [dtype, lanes] = *ParseScalarTypeName(name.text);
  if (lanes < 1 || lanes > kMaxLanes) {
    Fail(name.span, "a vector has from 1 to ", kMaxLanes, " lanes");
  }
  return ScalarType(dtype, static_cast<int>(lanes));
}

// Reads `: T` after `name`, and makes the variable, which is not yet in scope.
Var Reader::ReadTypeOf(const Token& name, VarKind kind, Symbols symbols) {
  Expect(TokenKind::kColon, "`:` and a type");
  if (Accept("mut")) {
    kind = VarKind::kMutable;
  } else if (Accept("dataflow")) {
    kind = VarKind::kDataflow;
  }
  return NewVariable(name, ReadType(symbols), kind);
}

Var Reader::ReadDefinition() {
  const Token name = ExpectNewName();
  Var var = ReadTypeOf(name, VarKind::kPlain);
  Define(name, var);
  return var;
}

}  // namespace weft::text
