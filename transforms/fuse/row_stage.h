// A call of a generated kernel, seen as a computation of rows.

#ifndef WEFT_TRANSFORMS_FUSE_ROW_STAGE_H_
#define WEFT_TRANSFORMS_FUSE_ROW_STAGE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/loops/loop.h"
#include "ir/module.h"

namespace weft {

struct RowStage {
  enum class Kind : uint8_t {
    kMap,        // Reads its operands along their rows.
    kStatistic,  // Folds each row into one number.
    kProduct,    // Multiplies each row by a thin matrix that is no constant.
  };

  // Nothing if `stmt` binds no such call.
  static std::optional<RowStage> Of(const Stmt& stmt, const Module& module);

  List<Expr> dims() const { return DimsOf(result); }
  // Whether every read of `operand` is from the row that is being written.
  bool ReadsOwnRowOf(const Var& operand) const;
  // The same, for the very element.
  bool ReadsOwnElementOf(const Var& operand) const;

  Kind kind = Kind::kMap;
  Var result;
  std::vector<Loop> loops;
  // For each axis, a variable, or 0 if its extent is 1.
  std::vector<Expr> indices;
  // Stores that element of `result`. It is in the caller's terms, but for
  // `literals`, which stand for arguments that are no variables.
  Stmt body;
  std::vector<std::pair<Var, Expr>> literals;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_FUSE_ROW_STAGE_H_
