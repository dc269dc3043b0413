#include "transforms/loop/primitives/jam.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/stack.h"
#include "ir/walk.h"
#include "transforms/loop/primitives/buffers.h"

namespace weft {
namespace {

class Jammer {
 public:
  Jammer(const For& loop, const Expr& capacity,
         absl::FunctionRef<bool(const Stmt&)> enter, const Var& steady)
      : loop_(loop), capacity_(capacity), enter_(enter), steady_(steady) {}

  Stmt Sink(const Stmt& body) {
    std::vector<Stmt> stmts(StatementsOf(body).begin(),
                            StatementsOf(body).end());
    std::vector<Stmt> done;
    // The statements from here on still need the loop around them.
    size_t pending = 0;
    const auto wrap_pending = [&](size_t end) {
      if (pending == end) return;
      For part = loop_;
      part.set_body(
          Sequence(List<Stmt>(stmts).subspan(pending, end - pending)));
      done.push_back(std::move(part));
    };
    for (size_t i = 0; i < stmts.size(); ++i) {
      Stmt moved = stmts[i].Is<Alloc>() ? Expand(stmts, i) : MoveOut(stmts[i]);
      // What it defines for each iteration keeps all its users in one loop.
      if (!moved && stmts[i].info().exports) break;
      if (!moved) continue;
      wrap_pending(i);
      done.push_back(std::move(moved));
      pending = i + 1;
    }
    wrap_pending(stmts.size());
    return Sequence(done);
  }

 private:
  bool IsInvariant(const Node& node) const {
    return !Any(node, [&](const Expr& part) {
      return part == loop_.var() ||
             (part.Is<Load>() && part.As<Load>().buffer() != steady_) ||
             part.Is<Call>();
    });
  }

  // `stmt` as it would stand outside the loop, or null if it cannot.
  Stmt MoveOut(Stmt stmt) {
    if (stmt.Is<Let>() || stmt.Is<Prefetch>())
      return IsInvariant(stmt) ? std::move(stmt) : Stmt();
    if ((!stmt.Is<For>() && !stmt.Is<If>() && !stmt.Is<Scope>()) ||
        !enter_(stmt) ||
        !std::ranges::all_of(stmt.children(), [&](const Node& child) {
          return child.Is<Stmt>() || IsInvariant(child);
        })) {
      return {};
    }
    for (size_t i = 0; i < stmt.children().size(); ++i) {
      if (!stmt.children()[i].Is<Stmt>()) continue;
      stmt.set_child(
          i, WithStack([&] { return Sink(stmt.children()[i].As<Stmt>()); }));
    }
    return stmt;
  }

  // Gives the buffer that `stmts[at]` allocates one slice for each iteration.
  Stmt Expand(std::vector<Stmt>& stmts, size_t at) const {
    const Alloc& alloc = stmts[at].As<Alloc>();
    const auto users = absl::MakeSpan(stmts).subspan(at + 1);
    if (alloc.condition() || alloc.allocator() || !IsInvariant(alloc) ||
        !std::ranges::all_of(users, [&](const Stmt& user) {
          return IsOnlyAccessed(user, alloc.buffer());
        })) {
      return {};
    }
    std::vector<Expr> dims = {capacity_};
    dims.insert(dims.end(), DimsOf(alloc.buffer()).begin(),
                DimsOf(alloc.buffer()).end());
    const Var expanded =
        alloc.buffer().WithType(TensorType(alloc.buffer().dtype(), dims));
    for (Stmt& user : users) {
      user = RedirectAccesses(
          std::move(user), alloc.buffer(), expanded, [&](List<Expr> old) {
            std::vector<Expr> indices = {loop_.var()};
            indices.insert(indices.end(), old.begin(), old.end());
            return indices;
          });
    }
    return Alloc(expanded);
  }

  const For& loop_;
  const Expr& capacity_;
  absl::FunctionRef<bool(const Stmt&)> enter_;
  const Var& steady_;
};

}  // namespace

Stmt Jam(const For& loop, const Expr& capacity,
         absl::FunctionRef<bool(const Stmt&)> enter, const Var& steady) {
  return Jammer(loop, capacity, enter, steady).Sink(loop.body());
}

}  // namespace weft
