// Types for numbers that state none. A bare number, or an expression of nothing
// else, waits as a draft until the parser knows what it is combined with.

#ifndef WEFT_IR_TEXT_READ_BARE_NUMBERS_H_
#define WEFT_IR_TEXT_READ_BARE_NUMBERS_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "ir/nodes.h"

namespace weft::text {

// A finished expression, or else a draft. It is settled at most once.
struct MaybeBare {
  MaybeBare() = default;
  MaybeBare(Expr finished) : expr(std::move(finished)) {}

  bool is_bare() const { return !expr; }

  Expr expr;
  size_t draft = 0;
};

struct Literal {
  std::string_view digits;  // Or `inf`, or `nan`.
  bool is_float = false;
  bool is_negative = false;
  Span span;
};

// Throws ParseError if the number does not fit.
Scalar ValueAs(DType dtype, const Literal& literal);

class BareNumbers {
 public:
  // A node that takes its type from `parts`.
  struct Recipe {
    // Unary, Binary, Select, Conditional, Block, Ramp, Broadcast or Tuple.
    Kind kind;
    Span span;
    uint16_t tag = 0;
    // The condition of a Select or a Conditional; the body of a Block.
    Node head = {};
    absl::InlinedVector<MaybeBare, 2> parts = {};
  };

  MaybeBare Number(const Literal& literal);
  // The node, or a draft of it if the parts leave its type open.
  MaybeBare Combine(Recipe recipe);

  // Finishes `operand`, with the type `wanted` as far as numbers can have it.
  Expr Settle(MaybeBare operand, const Type& wanted = Type()) {
    return operand.is_bare() ? Finish(operand.draft, wanted)
                             : std::move(operand.expr);
  }
  // Finishes both, with one type if either is bare.
  void SettleTogether(MaybeBare& a, MaybeBare& b);
  // Whether a cast to `dtype` gives a bare `operand` that type, rather than
  // converting it.
  bool TakesTypeFromCast(const MaybeBare& operand, DType dtype) const;

 private:
  struct Draft {
    Recipe recipe;  // Of kind IntConst for any literal.
    Literal literal = {};
    bool is_float = false;
    bool is_tuple = false;
    int lanes = 1;
  };

  MaybeBare Defer(Draft draft);
  Expr Finish(size_t position, const Type& wanted);
  Expr Build(Recipe& recipe, const Type& type);

  std::vector<Draft> drafts_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_READ_BARE_NUMBERS_H_
