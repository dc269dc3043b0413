// The types of all three levels. Dimensions are ordinary `index` expressions.

#ifndef WEFT_IR_NODES_TYPES_H_
#define WEFT_IR_NODES_TYPES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "ir/nodes/categories.h"

namespace weft {

inline constexpr size_t kMaxRank = 32;

// `f32`, or the vector `f32x8`. Interned, so `==` compares these types.
class ScalarType : public Type {
 public:
  WEFT_NODE(ScalarType)
  explicit ScalarType(DType dtype, int lanes = 1);
};

// A tensor at the graph level, and a dense row-major buffer below it.
class TensorType : public Type {
 public:
  // A null dimension is unknown. `shape` is a variable that holds them all.
  WEFT_NODE(TensorType, (Maybe<Var>, shape, kUse),
            (Many<Maybe<Expr>>, dims, kUse))

  TensorType(std::optional<DType> dtype, List<Expr> dims);
  static TensorType Static(DType dtype, List<int64_t> dims);
  // With no list of dimensions: `f32[..]`, or with a shape, `f32[..s]`.
  static TensorType Unranked(std::optional<DType> dtype, Var shape = Var());

  bool has_dtype() const { return (tag() & kAnyDType) == 0; }
  bool has_rank() const { return (tag() & kAnyRank) == 0; }
  size_t rank() const { return dims().size(); }
  // Whether the dtype and every dimension are known, by number or by symbol.
  bool is_complete() const;
  // The dimensions, if all are numbers.
  std::optional<std::vector<int64_t>> static_shape() const;

 private:
  static constexpr int kAnyDType = 1 << kDTypeBits;
  static constexpr int kAnyRank = 2 << kDTypeBits;
};

// The type of a list of `index` values: `shape[n, ?]`, or `shape[..]`.
class ShapeType : public Type {
 public:
  WEFT_NODE(ShapeType, (Many<Maybe<Expr>>, dims, kUse))

  explicit ShapeType(List<Expr> dims) { Init(StaticKind(), 0, Node(), dims); }
  static ShapeType Unranked();

  bool has_rank() const { return tag() == 0; }
};

// The empty tuple is the result of a function that returns nothing.
class TupleType : public Type {
 public:
  WEFT_NODE(TupleType, (Many<Type>, items, kUse))
  explicit TupleType(List<Type> items) { Init(StaticKind(), 0, Node(), items); }
};

// A `func` is at the graph level. A `kernel` is at the loop or CFG level.
enum class Level : uint8_t { kGraph, kKernel };
// An impure function has effects beyond its results and its `mut` buffers.
enum class Purity : uint8_t { kPure, kImpure };

// A signature. `symbols` are the names first met as a whole dimension of a
// parameter, in that order; a call binds them from its arguments.
class FunctionType : public Type {
 public:
  WEFT_NODE(FunctionType, (Definitions, symbols, kUse),
            (Many<Var>, params, kDefinition), (Type, result, kUse))

  FunctionType(Level level, Purity purity, Definitions symbols,
               List<Var> params, Type result) {
    Init(StaticKind(), Tag(level, purity), Node(), std::move(symbols), params,
         std::move(result));
  }

  Level level() const { return static_cast<Level>(tag() & 1); }
  Purity purity() const { return static_cast<Purity>(tag() >> 1); }
  static uint16_t Tag(Level level, Purity purity) {
    return static_cast<int>(level) | (static_cast<int>(purity) << 1);
  }
};

enum class Opaque : uint8_t {
  kObject,  // Any graph-level value.
  kString,
  kType,    // The type of a `TypeValue`.
  kHandle,  // A pointer that only external functions can look into.
  kLabel,   // The name of a basic block.
};

class OpaqueType : public Type {
 public:
  WEFT_NODE(OpaqueType)
  explicit OpaqueType(Opaque which) {
    Init(StaticKind(), static_cast<uint16_t>(which), Node());
  }
  Opaque which() const { return static_cast<Opaque>(tag()); }
};

inline ScalarType IndexType() { return ScalarType(DType::kIndex); }
inline ScalarType BoolType() { return ScalarType(DType::kBool); }
inline TupleType VoidType() { return TupleType(List<Type>()); }
inline bool IsVoid(const Type& type) {
  return type.Is<TupleType>() && type.children().empty();
}
inline bool IsOpaque(const Type& type, Opaque which) {
  return type.Is<OpaqueType>() && type.As<OpaqueType>().which() == which;
}

// The dimensions of an expression whose type is a tensor.
inline List<Expr> DimsOf(const Expr& tensor) {
  return tensor.type().As<TensorType>().dims();
}

}  // namespace weft

#endif  // WEFT_IR_NODES_TYPES_H_
