#include "transforms/loop/primitives/buffers.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/walk.h"

namespace weft {

bool IsOnlyAccessed(const Stmt& stmt, const Var& buffer) {
  return !Any(stmt, [&](const Node& node) {
    const bool is_access =
        node.Is<Load>() || node.Is<Store>() || node.Is<Prefetch>();
    const List<Node> operands = node.children().subspan(is_access ? 1 : 0);
    return std::ranges::find(operands, buffer) != operands.end();
  });
}

bool StoresTo(const Stmt& stmt, const Var& buffer) {
  return Any(stmt,
             [&](const Store& store) { return store.buffer() == buffer; });
}

Stmt RedirectAccesses(Stmt stmt, const Var& from, const Var& to,
                      absl::FunctionRef<std::vector<Expr>(List<Expr>)> map) {
  return Rewrite(
      std::move(stmt),
      [&](Load load) {
        if (load.buffer() != from) return load;
        return WithSpan(Load(to, map(load.indices()), load.predicate()),
                        load.span());
      },
      [&](Store store) {
        if (store.buffer() != from) return store;
        return WithSpan(
            Store(to, map(store.indices()), store.value(), store.predicate()),
            store.span());
      },
      [&](Prefetch hint) {
        return hint.buffer() == from ? Prefetch(to, map(hint.indices()))
                                     : std::move(hint);
      });
}

Stmt Shifted(Stmt stmt, const Var& from, const Var& to, List<Expr> corner,
             const Expr& leading) {
  return RedirectAccesses(std::move(stmt), from, to, [&](List<Expr> old) {
    std::vector<Expr> indices;
    if (leading) indices.push_back(leading);
    for (size_t axis = 0; axis < old.size(); ++axis)
      indices.push_back(old[axis] - corner[axis]);
    return indices;
  });
}

Packing Pack(const Expr& value, List<Loop> loops, std::string name) {
  std::vector<Expr> dims;
  std::vector<Expr> indices;
  std::vector<Loop> fill_loops;
  for (const Loop& loop : loops) {
    dims.push_back(loop.extent);
    indices.push_back(loop.var);
    fill_loops.push_back({loop.var, loop.extent, ForKind::kParallel});
  }
  const Var buffer(std::move(name), TensorType(value.dtype(), dims),
                   VarKind::kMutable);
  return {Alloc(buffer), LoopNest(fill_loops, Store(buffer, indices, value)),
          Load(buffer, indices)};
}

Scope WithLocalCopy(Stmt stmt, const Var& buffer, std::string name) {
  const Var local(std::move(name), buffer.type(), VarKind::kMutable);
  std::vector<Loop> loops;
  std::vector<Expr> indices;
  for (const Expr& dim : DimsOf(buffer)) {
    loops.push_back({IndexVar(absl::StrCat("c", loops.size())), dim});
    indices.push_back(loops.back().var);
  }
  const auto copy = [&](const Var& from, const Var& to) {
    return LoopNest(loops, Store(to, indices, Load(from, indices))).Build();
  };
  return Scope(Sequence({Alloc(local), copy(buffer, local),
                         Substitute(std::move(stmt), buffer, local),
                         copy(local, buffer)}));
}

Stmt WithFlatViews(Stmt stmt, List<Var> buffers,
                   absl::FunctionRef<Expr(const Expr&)> spell) {
  std::vector<Stmt> stmts;
  for (const Var& buffer : buffers) {
    const List<Expr> dims = DimsOf(buffer);
    if (dims.size() < 2 || !IsOnlyAccessed(stmt, buffer) ||
        !Uses(stmt, buffer)) {
      continue;
    }
    const Var flat = buffer.WithType(
        TensorType(buffer.dtype(), {CanonicalDimension(Product(dims))}));
    stmts.push_back(View(flat, buffer, Index(0)));
    std::vector<Expr> spelt(dims.size());
    std::ranges::transform(dims, spelt.begin(), spell);
    stmt = RedirectAccesses(
        std::move(stmt), buffer, flat, [&](List<Expr> indices) {
          return std::vector<Expr>{FlatIndex(indices, spelt)};
        });
  }
  stmts.push_back(std::move(stmt));
  return Sequence(stmts);
}

}  // namespace weft
