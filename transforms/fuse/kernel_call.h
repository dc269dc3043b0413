// A call of a generated kernel, opened up so that it can be merged with others.

#ifndef WEFT_TRANSFORMS_FUSE_KERNEL_CALL_H_
#define WEFT_TRANSFORMS_FUSE_KERNEL_CALL_H_

#include <optional>
#include <utility>
#include <vector>

#include "analysis/loops/loop.h"
#include "ir/module.h"

namespace weft {

// Parallel loops around lets and one store, which read no mutable buffer.
struct ElementNest {
  // Nothing if `root` is no such nest. Its loops must count from zero.
  static std::optional<ElementNest> Of(const Stmt& root);

  const Store& store() const { return StatementsOf(body).back().As<Store>(); }

  std::vector<Loop> loops;
  Stmt body;
};

struct KernelCall {
  // Nothing unless `stmt` binds what a generated kernel fills, and that kernel
  // can fail only for its sizes.
  static std::optional<KernelCall> Of(const Stmt& stmt, const Module& module);

  bool IsConstant(const Expr& buffer) const;

  Var result;
  // It fills `result`. It is in the caller's terms, but for `literals`, which
  // stand for arguments that are no variables.
  Stmt body;
  std::vector<std::pair<Var, Expr>> literals;
  std::vector<Expr> constants;
  // The kernel's assertions about sizes, which `body` lacks.
  std::vector<Stmt> checks = {};
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_KERNEL_CALL_H_
