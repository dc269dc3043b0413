// Parses `map` and `set`, and the tuples that stand for several operands.

#include <utility>
#include <vector>

#include "ir/algebra/affine_map.h"
#include "ir/rewrite.h"
#include "ir/text/read/parse_error.h"
#include "ir/text/read/reader.h"

namespace weft::text {

std::pair<Token, Function> Reader::ReadAffineMap() {
  const bool is_set = Take().text == "set";
  const Token name = Expect(TokenKind::kGlobalName, "a name such as `@window`");
  AffineMap map;
  const auto read_names = [&](TokenKind closer, std::vector<Var>& vars) {
    ReadList(closer, [&] {
      const Token param = ExpectNewName();
      if (names_.Find(param.text) != nullptr) {
        Fail(param.span, "`", param.text,
             "` is already a dimension or a symbol");
      }
      Define(param, vars.emplace_back(NewVariable(param, IndexType())));
    });
  };
  Expect(TokenKind::kOpenParen, "`(` and the dimensions");
  read_names(TokenKind::kCloseParen, map.dimensions);
  if (Accept(TokenKind::kOpenBracket))
    read_names(TokenKind::kCloseBracket, map.symbols);
  Expect(TokenKind::kAssign, "`=`");
  Expect(TokenKind::kOpenParen, "`(` and the results");
  ReadList(TokenKind::kCloseParen, [&] {
    const Span span = token_.span;
    const Expr& result = map.results.emplace_back(ReadExpr(IndexType()));
    if (result.Is<Compare>() != is_set) {
      Fail(span,
           is_set ? "a set is a list of comparisons" : "a map gives indices");
    }
    if (!IsAffine(result)) {
      Fail(span,
           "this is not affine: only sums, `min`, `max`, and products and "
           "quotients by numbers are");
    }
  });
  if (map.results.empty() || map.results.size() > kMaxRank) {
    Fail(name.span, name.text, " needs from 1 to ", kMaxRank, " results");
  }
  names_.Restore(0);
  const Expr placed = Rewrite(ToFunction(map), [&](Node node) {
    return node.Is<Type>() || node.span().known()
               ? std::move(node)
               : WithSpan(std::move(node), name.span);
  });
  return {name, placed.As<Function>()};
}

Reader::Exprs Reader::Spread(Expr value) {
  const auto* call = value.TryAs<Call>();
  if (call == nullptr || !call->type().Is<TupleType>() ||
      IsVoid(call->type()) || !call->callee().Is<Global>() ||
      !maps_.contains(call->callee().As<Global>().name())) {
    return {std::move(value)};
  }
  Exprs items;
  for (size_t i = 0; i < call->type().children().size(); ++i) {
    items.push_back(WithSpan(TupleItem(value, i), value.span()));
  }
  return items;
}

}  // namespace weft::text
