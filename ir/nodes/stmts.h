// Statements. One that defines a variable has no body: the variable is visible
// in what follows it, to the end of the enclosing region or block expression.

#ifndef WEFT_IR_NODES_STMTS_H_
#define WEFT_IR_NODES_STMTS_H_

#include <cstdint>
#include <string>
#include <utility>

#include "ir/nodes/graph_exprs.h"

namespace weft {

// Statements in order. It is no scope, never holds exactly one statement, and
// never holds a sequence: `Sequence` and the editing primitives see to that.
class Seq : public Stmt {
 public:
  WEFT_NODE(Seq, (Many<Stmt>, stmts, kUse))
  static constexpr bool kExports = true;

  friend Stmt Sequence(List<Stmt> stmts);
};

// `stmts` as one statement. Sequences among them are spliced in, and null
// handles dropped.
Stmt Sequence(List<Stmt> stmts);
// The statement that does nothing.
inline Stmt Nop() { return Sequence({}); }
inline bool IsNop(const Stmt& stmt) {
  return stmt.Is<Seq>() && stmt.children().empty();
}
// The elements of a sequence, or else `stmt` alone. Borrows from `stmt`.
inline List<Stmt> StatementsOf(const Stmt& stmt [[clang::lifetimebound]]) {
  return stmt.Is<Seq>() ? stmt.As<Seq>().stmts() : List<Stmt>(&stmt, 1);
}

// Braces: what `body` defines and allocates ends with it.
class Scope : public Stmt {
 public:
  WEFT_NODE(Scope, (Stmt, body, kRegion))
  explicit Scope(Stmt body) { Init(StaticKind(), 0, Node(), std::move(body)); }
};

// The plain binding of every level. The value's type is a subtype of `var`'s.
class Let : public Stmt {
 public:
  WEFT_NODE(Let, (Expr, value, kUse), (Var, var, kDefinition))
  static constexpr bool kExports = true;

  Let(Var var, Expr value) {
    Init(StaticKind(), 0, Node(), std::move(value), std::move(var));
  }
};

// Checks at run time that `value` has `var`'s type, and binds it. `symbols` are
// the names first met as a whole dimension of that type, in that order.
class MatchCast : public Stmt {
 public:
  WEFT_NODE(MatchCast, (Expr, value, kUse), (Many<Var>, symbols, kDefinition),
            (Var, var, kDefinition))
  static constexpr bool kExports = true;

  MatchCast(Var var, Expr value, List<Var> symbols) {
    Init(StaticKind(), 0, Node(), std::move(value), symbols, std::move(var));
  }
};

// Pure bindings with no control flow. Its dataflow variables end with it; the
// others are its outputs.
class Dataflow : public Stmt {
 public:
  WEFT_NODE(Dataflow, (Stmt, body, kUse))
  static constexpr bool kExports = true;

  explicit Dataflow(Stmt body) {
    Init(StaticKind(), 0, Node(), std::move(body));
  }
};

class Evaluate : public Stmt {
 public:
  WEFT_NODE(Evaluate, (Expr, value, kUse))
  explicit Evaluate(Expr value) {
    Init(StaticKind(), 0, Node(), std::move(value));
  }
};

class Assert : public Stmt {
 public:
  WEFT_NODE(Assert, (Expr, condition, kUse), (String, message, kAttribute))
  Assert(Expr condition, std::string message) {
    Init(StaticKind(), 0, Node(), std::move(condition),
         String(std::move(message)));
  }
};

// Leaves the function from anywhere but a loop that is not serial. The value is
// null if the function returns nothing.
class Return : public Stmt {
 public:
  WEFT_NODE(Return, (Maybe<Expr>, value, kUse))
  explicit Return(Expr value) {
    Init(StaticKind(), 0, Node(), std::move(value));
  }
};

class If : public Stmt {
 public:
  WEFT_NODE(If, (Expr, condition, kUse), (Stmt, then_body, kRegion),
            (Stmt, else_body, kRegion))

  If(Expr condition, Stmt then_body, Stmt else_body = Nop()) {
    Init(StaticKind(), 0, Node(), std::move(condition), std::move(then_body),
         std::move(else_body));
  }
};

// Every kind has the meaning of a serial loop. All but kSerial and kUnrolled
// also promise that no iteration touches an element that another one writes.
enum class ForKind : uint8_t {
  kSerial,
  kUnrolled,
  kParallel,
  kVectorized,
  // Bound to an axis of a device's work-groups or work-items.
  kGroupX,
  kGroupY,
  kGroupZ,
  kItemX,
  kItemY,
  kItemZ,
};

// A counted loop over [begin, end). The bounds and the step, which must be
// positive, are evaluated once.
class For : public Stmt {
 public:
  WEFT_NODE(For, (Expr, begin, kUse), (Expr, end, kUse), (Expr, step, kUse),
            (Var, var, kDefinition), (Stmt, body, kRegion))

  For(Var var, Expr begin, Expr end, Expr step, Stmt body,
      ForKind kind = ForKind::kSerial) {
    Init(StaticKind(), static_cast<uint16_t>(kind), Node(), std::move(begin),
         std::move(end), std::move(step), std::move(var), std::move(body));
  }
  // Over [0, extent), in steps of 1.
  For(Var var, Expr extent, Stmt body, ForKind kind = ForKind::kSerial)
      : For(std::move(var), Index(0), std::move(extent), Index(1),
            std::move(body), kind) {}

  ForKind for_kind() const { return static_cast<ForKind>(tag()); }
  void set_for_kind(ForKind kind) { set_tag(static_cast<uint16_t>(kind)); }
  bool is_independent() const { return for_kind() >= ForKind::kParallel; }
};

// `while condition`, or with all of `init`, `var` and `next`, C's general
// `for`. The variable is a scalar of any type. `next` does not see the body's
// lets.
class While : public Stmt {
 public:
  WEFT_NODE(While, (Maybe<Expr>, init, kUse), (Maybe<Var>, var, kDefinition),
            (Expr, condition, kRegion), (Stmt, body, kRegion),
            (Maybe<Expr>, next, kRegion))

  While(Var var, Expr init, Expr condition, Expr next, Stmt body) {
    Init(StaticKind(), 0, Node(), std::move(init), std::move(var),
         std::move(condition), std::move(body), std::move(next));
  }
  While(Expr condition, Stmt body)
      : While(Var(), Expr(), std::move(condition), Expr(), std::move(body)) {}
};

// Attributes on a region, which change nothing in its meaning and are not
// evaluated. `produce` and `consume` name the buffer that it writes or reads.
class Annotate : public Stmt {
 public:
  WEFT_NODE(Annotate, (Attributes, attributes, kAttribute),
            (Stmt, body, kRegion))

  Annotate(Attributes attributes, Stmt body) {
    Init(StaticKind(), 0, Node(), std::move(attributes), std::move(body));
  }
};

// Defines an unwritten, mutable buffer. If `condition` is false it has no
// elements, so that every access is out of range. `allocator` names one that
// the host registers.
class Alloc : public Stmt {
 public:
  WEFT_NODE(Alloc, (Maybe<Expr>, condition, kUse),
            (Maybe<String>, allocator, kAttribute), (Var, buffer, kDefinition))
  static constexpr bool kExports = true;

  explicit Alloc(Var buffer, Expr condition = Expr(),
                 String allocator = String()) {
    Init(StaticKind(), 0, Node(), std::move(condition), std::move(allocator),
         std::move(buffer));
  }
};

// An `Alloc` whose subscripts start at `origins`: a window on a larger tensor.
class Realize : public Stmt {
 public:
  WEFT_NODE(Realize, (Many<Expr>, origins, kUse), (Var, buffer, kDefinition))
  static constexpr bool kExports = true;

  Realize(Var buffer, List<Expr> origins) {
    Init(StaticKind(), 0, Node(), origins, std::move(buffer));
  }
};

// Defines `buffer` as an alias of the elements of `source` from the row-major
// position `offset` on. It must fit, and is mutable exactly if `source` is.
class View : public Stmt {
 public:
  WEFT_NODE(View, (Var, source, kUse), (Expr, offset, kUse),
            (Var, buffer, kDefinition))
  static constexpr bool kExports = true;

  View(Var buffer, Var source, Expr offset) {
    Init(StaticKind(), 0, Node(), std::move(source), std::move(offset),
         std::move(buffer));
  }
};

// Ends the life of a buffer, and of its views, before its scope ends. It stands
// in the same sequence as the allocation.
class Free : public Stmt {
 public:
  WEFT_NODE(Free, (Var, buffer, kUse))
  explicit Free(Var buffer) {
    Init(StaticKind(), 0, Node(), std::move(buffer));
  }
};

// Subscripts and the predicate are as for `Load`. Lanes are stored in order.
class Store : public Stmt {
 public:
  WEFT_NODE(Store, (Var, buffer, kUse), (Many<Expr>, indices, kUse),
            (Expr, value, kUse), (Maybe<Expr>, predicate, kUse))

  Store(Var buffer, List<Expr> indices, Expr value, Expr predicate = Expr()) {
    Init(StaticKind(), 0, Node(), std::move(buffer), indices, std::move(value),
         std::move(predicate));
  }
};

// A hint that an element will be read soon. It may be out of range.
class Prefetch : public Stmt {
 public:
  WEFT_NODE(Prefetch, (Var, buffer, kUse), (Many<Expr>, indices, kUse))
  Prefetch(Var buffer, List<Expr> indices) {
    Init(StaticKind(), 0, Node(), std::move(buffer), indices);
  }
};

// The last statement of `body` may be a `Jump` or a `Branch`. Control that
// reaches the end of `body` leaves the `Cfg`. Parameters are scalars, vectors,
// handles or tuples of those.
class BasicBlock : public Part {
 public:
  WEFT_NODE(BasicBlock, (Var, label, kUse), (Many<Var>, params, kDefinition),
            (Stmt, body, kUse))
  static constexpr bool kExports = true;

  BasicBlock(Var label, List<Var> params, Stmt body) {
    Init(StaticKind(), 0, Node(), std::move(label), params, std::move(body));
  }
};

// Any graph of blocks, entered at the first, which has no parameters. What a
// block defines is visible in the later blocks that it dominates. An `Alloc`
// lasts until it runs again or control leaves.
class Cfg : public Stmt {
 public:
  WEFT_NODE(Cfg, (Definitions, labels, kUse), (Many<BasicBlock>, blocks, kUse))
  explicit Cfg(List<BasicBlock> blocks);
};

class Jump : public Stmt {
 public:
  WEFT_NODE(Jump, (Var, label, kUse), (Many<Expr>, args, kUse))
  Jump(Var label, List<Expr> args) {
    Init(StaticKind(), 0, Node(), std::move(label), args);
  }
};

// Only the arguments of the jump that is taken are evaluated.
class Branch : public Stmt {
 public:
  WEFT_NODE(Branch, (Expr, condition, kUse), (Jump, if_true, kRegion),
            (Jump, if_false, kRegion))

  Branch(Expr condition, Jump if_true, Jump if_false) {
    Init(StaticKind(), 0, Node(), std::move(condition), std::move(if_true),
         std::move(if_false));
  }
};

}  // namespace weft

#endif  // WEFT_IR_NODES_STMTS_H_
