// Scalar and vector expressions. Constructors build exactly what they are
// given and check nothing: ir/arithmetic.h folds, and the verifier checks.
// Operands have equal types, so a scalar beside a vector needs a `Broadcast`.

#ifndef WEFT_IR_NODES_SCALAR_EXPRS_H_
#define WEFT_IR_NODES_SCALAR_EXPRS_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "ir/nodes/types.h"
#include "runtime/numbers/operators.h"
#include "runtime/scalar.h"

namespace weft {

// An integer or a bool, held as `Scalar` holds it.
class IntConst : public Expr {
 public:
  WEFT_NODE(IntConst)
  using Payload = int64_t;

  IntConst(DType dtype, int64_t value) {
    InitLeaf(StaticKind(), 0, ScalarType(dtype), WrapToInteger(dtype, value));
  }
  int64_t value() const { return payload<Payload>(); }
};

class FloatConst : public Expr {
 public:
  WEFT_NODE(FloatConst)
  // The bits, so that NaN equals itself and the two zeros differ.
  using Payload = uint64_t;

  FloatConst(DType dtype, double value);
  double value() const { return std::bit_cast<double>(payload<Payload>()); }
};

class String : public Expr {
 public:
  WEFT_NODE(String)
  using Payload = std::string;

  explicit String(std::string value) {
    InitLeaf(StaticKind(), 0, OpaqueType(Opaque::kString), std::move(value));
  }
  const std::string& value() const { return payload<Payload>(); }
};

inline IntConst Index(int64_t value) { return {DType::kIndex, value}; }
inline IntConst Bool(bool value) { return {DType::kBool, value ? 1 : 0}; }
inline Var IndexVar(std::string name) { return {std::move(name), IndexType()}; }

// The value of an integer or bool constant. `expr` may be null.
inline std::optional<int64_t> AsInt(const Expr& expr) {
  if (const auto* constant = expr.TryAs<IntConst>()) return constant->value();
  return std::nullopt;
}

class Unary : public Expr {
 public:
  WEFT_NODE(Unary, (Expr, value, kUse))

  Unary(UnaryOp op, Expr value) {
    InitDerived<Unary>(static_cast<uint16_t>(op), std::move(value));
  }
  UnaryOp op() const { return static_cast<UnaryOp>(tag()); }
  Type DeriveType() const { return value().type(); }
};

class Binary : public Expr {
 public:
  WEFT_NODE(Binary, (Expr, lhs, kUse), (Expr, rhs, kUse))

  Binary(BinaryOp op, Expr lhs, Expr rhs) {
    InitDerived<Binary>(static_cast<uint16_t>(op), std::move(lhs),
                        std::move(rhs));
  }
  BinaryOp op() const { return static_cast<BinaryOp>(tag()); }
  Type DeriveType() const { return lhs().type(); }
};

// A `Binary` with one operator, for `Is<Add>()` and `[](const Add& add) {}`.
template <BinaryOp kOp>
class BinaryOf : public Binary {
 public:
  BinaryOf() = default;
  BinaryOf(Expr lhs, Expr rhs) : Binary(kOp, std::move(lhs), std::move(rhs)) {}
  static bool Matches(const Node& node) {
    return Binary::Matches(node) && node.tag() == static_cast<uint16_t>(kOp);
  }
};
using Add = BinaryOf<BinaryOp::kAdd>;
using Sub = BinaryOf<BinaryOp::kSub>;
using Mul = BinaryOf<BinaryOp::kMul>;

class Compare : public Expr {
 public:
  WEFT_NODE(Compare, (Expr, lhs, kUse), (Expr, rhs, kUse))

  Compare(CompareOp op, Expr lhs, Expr rhs) {
    InitDerived<Compare>(static_cast<uint16_t>(op), std::move(lhs),
                         std::move(rhs));
  }
  CompareOp op() const { return static_cast<CompareOp>(tag()); }
  Type DeriveType() const { return ScalarType(DType::kBool, lhs().lanes()); }
};

enum class LogicalOp : uint8_t { kAnd, kOr };

// Lazy on scalars. On vectors, both sides are evaluated.
class Logical : public Expr {
 public:
  WEFT_NODE(Logical, (Expr, lhs, kUse), (Expr, rhs, kRegion))

  Logical(LogicalOp op, Expr lhs, Expr rhs) {
    InitDerived<Logical>(static_cast<uint16_t>(op), std::move(lhs),
                         std::move(rhs));
  }
  LogicalOp op() const { return static_cast<LogicalOp>(tag()); }
  Type DeriveType() const { return lhs().type(); }
};

// Converts each lane to the dtype in the tag.
class Cast : public Expr {
 public:
  WEFT_NODE(Cast, (Expr, value, kUse))

  Cast(DType to, Expr value) {
    InitDerived<Cast>(static_cast<uint16_t>(to), std::move(value));
  }
  Type DeriveType() const {
    return ScalarType(static_cast<DType>(tag()), value().lanes());
  }
};

// Evaluates both arms. The condition is a scalar, or has the arms' lanes.
class Select : public Expr {
 public:
  WEFT_NODE(Select, (Expr, condition, kUse), (Expr, if_true, kUse),
            (Expr, if_false, kUse))

  Select(Expr condition, Expr if_true, Expr if_false) {
    InitDerived<Select>(0, std::move(condition), std::move(if_true),
                        std::move(if_false));
  }
  Type DeriveType() const { return if_true().type(); }
};

// `if` as an expression, at any level. Evaluates only the arm that its scalar
// condition picks.
class Conditional : public Expr {
 public:
  WEFT_NODE(Conditional, (Expr, condition, kUse), (Expr, if_true, kRegion),
            (Expr, if_false, kRegion))

  Conditional(Expr condition, Expr if_true, Expr if_false) {
    InitDerived<Conditional>(0, std::move(condition), std::move(if_true),
                             std::move(if_false));
  }
  Type DeriveType() const;
};

// Statements, then a value: `let` as an expression, and a graph's sequence. In
// a kernel the statements are lets. Symbols that they define are erased from
// the block's type.
class Block : public Expr {
 public:
  WEFT_NODE(Block, (Stmt, body, kUse), (Expr, result, kUse))

  Block(Stmt body, Expr result) {
    InitDerived<Block>(0, std::move(body), std::move(result));
  }
  Type DeriveType() const;
};

// Reads an element of a buffer or a tensor, with one subscript for each
// dimension. Subscripts that are vectors have equal lanes, and read a vector.
// The predicate has the result's lanes; where it is false nothing is read, and
// the lane counts as unwritten.
class Load : public Expr {
 public:
  WEFT_NODE(Load, (Expr, buffer, kUse), (Many<Expr>, indices, kUse),
            (Maybe<Expr>, predicate, kUse))

  Load(Expr buffer, List<Expr> indices, Expr predicate = Expr()) {
    InitDerived<Load>(0, std::move(buffer), indices, std::move(predicate));
  }
  Type DeriveType() const;
};

// `index`, or the error "out of range" if a lane of it is outside
// [0, extent). With a predicate, only lanes where that is true are checked; a
// scalar `index` is checked if any lane is.
class Checked : public Expr {
 public:
  WEFT_NODE(Checked, (Expr, index, kUse), (Expr, extent, kUse),
            (Maybe<Expr>, predicate, kUse))

  Checked(Expr index, Expr extent, Expr predicate = Expr()) {
    InitDerived<Checked>(0, std::move(index), std::move(extent),
                         std::move(predicate));
  }
  Type DeriveType() const { return index().type(); }
};

// The integer vector base, base + stride, ...
class Ramp : public Expr {
 public:
  WEFT_NODE(Ramp, (Expr, base, kUse), (Expr, stride, kUse))

  Ramp(Expr base, Expr stride, int lanes) {
    InitDerived<Ramp>(lanes, std::move(base), std::move(stride));
  }
  Type DeriveType() const { return ScalarType(base().dtype(), tag()); }
};

class Broadcast : public Expr {
 public:
  WEFT_NODE(Broadcast, (Expr, value, kUse))

  Broadcast(Expr value, int lanes) {
    InitDerived<Broadcast>(lanes, std::move(value));
  }
  Type DeriveType() const { return ScalarType(value().dtype(), tag()); }
};

// Picks lanes from the concatenation of `vectors`, which may include scalars.
// `picks` is a `Shape` of constants; a single pick gives a scalar.
class Shuffle : public Expr {
 public:
  WEFT_NODE(Shuffle, (Many<Expr>, vectors, kUse), (Expr, picks, kAttribute))

  Shuffle(List<Expr> vectors, Expr picks) {
    InitDerived<Shuffle>(0, vectors, std::move(picks));
  }
  Type DeriveType() const;
};

// One variable of a reduction, over [begin, end).
class Axis : public Part {
 public:
  WEFT_NODE(Axis, (Expr, begin, kUse), (Expr, end, kUse),
            (Var, var, kDefinition))
  static constexpr bool kExports = true;

  Axis(Var var, Expr begin, Expr end) {
    Init(StaticKind(), 0, Node(), std::move(begin), std::move(end),
         std::move(var));
  }
};

// How a reduction over n values folds: `params` are the n running values, then
// the n new ones. With n above 1, the result is a tuple.
class Combiner : public Part {
 public:
  WEFT_NODE(Combiner, (Many<Var>, params, kDefinition), (Expr, result, kUse))

  Combiner(List<Var> params, Expr result) {
    Init(StaticKind(), 0, Node(), params, std::move(result));
  }
  // The combiner `a op b`.
  static Combiner Of(BinaryOp op, const Type& type);
  // The operator, if this is such a combiner.
  std::optional<BinaryOp> AsOperator() const;
};

// Folds `source` into `init` at each point of the axes where `condition` holds,
// in row-major order. A long sum of floats goes in blocks, as ir/algebra/sums.h
// says. Unless floats are strict, passes may reorder a sum.
class Reduce : public Expr {
 public:
  WEFT_NODE(Reduce, (Expr, init, kUse), (Combiner, combiner, kRegion),
            (Many<Axis>, axes, kUse), (Maybe<Expr>, condition, kRegion),
            (Expr, source, kRegion))

  Reduce(Expr init, Combiner combiner, List<Axis> axes, Expr source,
         Expr condition = Expr()) {
    InitDerived<Reduce>(0, std::move(init), std::move(combiner), axes,
                        std::move(condition), std::move(source));
  }
  Type DeriveType() const { return init().type(); }
};

}  // namespace weft

#endif  // WEFT_IR_NODES_SCALAR_EXPRS_H_
