// Expressions over tensors, tuples and functions. Kernels use calls and tuples
// of scalars too.

#ifndef WEFT_IR_NODES_GRAPH_EXPRS_H_
#define WEFT_IR_NODES_GRAPH_EXPRS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/nodes/scalar_exprs.h"
#include "runtime/tensor.h"

namespace weft {

struct OpDefinition;

// A tensor whose contents nobody changes.
class Constant : public Expr {
 public:
  WEFT_NODE(Constant)
  struct Payload {
    Tensor tensor;

    bool operator==(const Payload& other) const;
    // Both ends of the data: enough to tell weights apart without reading them.
    std::pair<std::string_view, std::string_view> Sample() const;
    template <class H>
    friend H AbslHashValue(H state, const Payload& payload) {
      return H::combine(std::move(state), payload.Sample());
    }
  };

  explicit Constant(Tensor tensor);
  const Tensor& tensor() const { return payload<Payload>().tensor; }
};

class Tuple : public Expr {
 public:
  WEFT_NODE(Tuple, (Many<Expr>, items, kUse))
  explicit Tuple(List<Expr> items) { InitDerived<Tuple>(0, items); }
  Type DeriveType() const;
};

class TupleItem : public Expr {
 public:
  WEFT_NODE(TupleItem, (Expr, tuple, kUse))
  static constexpr size_t kMaxIndex = UINT16_MAX;

  TupleItem(Expr tuple, size_t index) {
    WEFT_CHECK(index <= kMaxIndex);
    InitDerived<TupleItem>(index, std::move(tuple));
  }
  size_t index() const { return tag(); }
  Type DeriveType() const;
};

// A list of `index` values, `[n, 4]`: a shape, or an attribute such as strides.
class Shape : public Expr {
 public:
  WEFT_NODE(Shape, (Many<Expr>, dims, kUse))

  explicit Shape(List<Expr> dims) { InitDerived<Shape>(0, dims); }
  static Shape Of(List<int64_t> values);
  // The values, if all are constants.
  std::optional<std::vector<int64_t>> constants() const;
  Type DeriveType() const;
};

// A type as a value: a dtype, or the type argument of a call.
class TypeValue : public Expr {
 public:
  WEFT_NODE(TypeValue, (Type, value, kAttribute))
  explicit TypeValue(Type value) {
    Init(StaticKind(), 0, OpaqueType(Opaque::kType), std::move(value));
  }
};

// A function of the module, by name. It carries that function's signature.
class Global : public Expr {
 public:
  WEFT_NODE(Global)
  using Payload = std::string;

  Global(std::string name, FunctionType signature) {
    InitLeaf(StaticKind(), 0, std::move(signature), std::move(name));
  }
  const std::string& name() const { return payload<Payload>(); }
  const FunctionType& signature() const { return type().As<FunctionType>(); }
};

// A C function that the host registers under this name.
class Extern : public Expr {
 public:
  WEFT_NODE(Extern)
  using Payload = std::string;

  Extern(std::string name, FunctionType signature) {
    InitLeaf(StaticKind(), 0, std::move(signature), std::move(name));
  }
  const std::string& name() const { return payload<Payload>(); }
  const FunctionType& signature() const { return type().As<FunctionType>(); }
};

// A tensor op. It can only be called.
class Op : public Expr {
 public:
  WEFT_NODE(Op)
  using Payload = const OpDefinition*;

  explicit Op(const OpDefinition& definition) {
    InitLeaf(StaticKind(), 0, OpaqueType(Opaque::kObject), &definition);
  }
  const OpDefinition& definition() const { return *payload<Payload>(); }
};

class Attribute : public Part {
 public:
  WEFT_NODE(Attribute, (String, key, kAttribute), (Expr, value, kAttribute))

  Attribute(std::string name, Expr value) {
    Init(StaticKind(), 0, Node(), String(std::move(name)), std::move(value));
  }
  const std::string& name() const { return key().value(); }
};

// Named values, sorted by name. A null handle is the empty set, and the only
// form of it; the methods accept one.
class Attributes : public Part {
 public:
  WEFT_NODE(Attributes, (Many<Attribute>, entries, kAttribute))

  explicit Attributes(List<Attribute> entries);

  List<Attribute> all() const { return *this ? entries() : List<Attribute>(); }
  // The value, or null.
  Expr Find(std::string_view name) const;
  // These, with `name` set to `value`, or removed if that is null.
  Attributes With(std::string name, Expr value) const;
};

// Calls an op, or any expression whose type is a function. ir/type_inference.h
// builds a call with its type.
class Call : public Expr {
 public:
  WEFT_NODE(Call, (Expr, callee, kUse), (Many<Expr>, args, kUse),
            (Maybe<Attributes>, attributes, kAttribute))
  static constexpr Typing kTyping = Typing::kInferred;

  Call(Type type, Expr callee, List<Expr> args,
       Attributes attributes = Attributes()) {
    Init(StaticKind(), 0, std::move(type), std::move(callee), args,
         std::move(attributes));
  }

  // The op that is called, or null.
  const OpDefinition* op() const {
    const auto* op = callee().TryAs<Op>();
    return op != nullptr ? &op->definition() : nullptr;
  }
};

// A `func` or a `kernel`. Inside a `func` it is a closure, which may call
// itself through `self`. See FunctionType for `symbols`.
class Function : public Expr {
 public:
  WEFT_NODE(Function, (Maybe<Attributes>, attributes, kAttribute),
            (Maybe<Var>, self, kDefinition), (Definitions, symbols, kUse),
            (Many<Var>, params, kDefinition), (Type, result, kUse),
            (Stmt, body, kRegion))

  Function(const FunctionType& signature, Stmt body,
           Attributes attributes = Attributes(), Var self = Var()) {
    Init(StaticKind(), signature.tag(), signature, std::move(attributes),
         std::move(self), signature.symbols(), signature.params(),
         signature.result(), std::move(body));
  }

  const FunctionType& signature() const { return type().As<FunctionType>(); }
  Level level() const { return signature().level(); }
  Purity purity() const { return signature().purity(); }
  bool is_kernel() const { return level() == Level::kKernel; }
  Type DeriveType() const;
};

}  // namespace weft

#endif  // WEFT_IR_NODES_GRAPH_EXPRS_H_
