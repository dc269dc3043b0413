#include "transforms/lower/parallel/row_scratch.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ir/arithmetic.h"
#include "ir/walk.h"
#include "transforms/schedule/grid.h"

namespace weft {
namespace {

bool DependsOnlyOn(const Node& code, List<Var> symbols) {
  return !Any(code, [&](const Var& var) {
    return std::ranges::count(symbols, var) == 0;
  });
}

bool CanHaveRows(const For& loop, List<Var> symbols) {
  return loop.for_kind() == ForKind::kParallel && AsInt(loop.begin()) == 0 &&
         std::ranges::count(symbols, loop.end()) > 0 && !Contains<Free>(loop);
}

bool NeedsRows(const Alloc& alloc, List<Var> symbols) {
  return !alloc.condition() && !alloc.allocator() &&
         !FixedBytes(alloc.buffer()) &&
         DependsOnlyOn(Shape(DimsOf(alloc.buffer())), symbols);
}

// The large buffers go to `before`.
For WithRows(For loop, List<Var> symbols, std::vector<Stmt>& before) {
  std::vector<Stmt> body;
  for (const Stmt& stmt : StatementsOf(loop.body())) {
    if (!stmt.Is<Alloc>() || !NeedsRows(stmt.As<Alloc>(), symbols)) {
      body.push_back(stmt);
      continue;
    }
    const Var& own = stmt.As<Alloc>().buffer();
    const Expr size = Product(DimsOf(own));
    const Var all("all_" + std::string(own.name()),
                  TensorType(own.dtype(), {loop.end(), size}),
                  VarKind::kMutable);
    before.push_back(WithSpan(Alloc(all), stmt.span()));
    body.push_back(WithSpan(View(own, all, loop.var() * size), stmt.span()));
  }
  loop.set_body(Sequence(body));
  return loop;
}

}  // namespace

Stmt WithScratchInRows(const Function& kernel) {
  const List<Var> symbols = kernel.symbols().vars();
  const List<Stmt> written = StatementsOf(kernel.body());
  std::vector<Stmt> stmts;
  for (Stmt stmt : written) {
    if (stmt.Is<For>() && CanHaveRows(stmt.As<For>(), symbols))
      stmt = WithRows(stmt.As<For>(), symbols, stmts);
    stmts.push_back(std::move(stmt));
  }
  return stmts.size() > written.size() ? Sequence(stmts) : Stmt();
}

}  // namespace weft
