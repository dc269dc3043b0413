// The printer's names for variables. No two that are in scope are spelled
// alike, so printed text never depends on shadowing.

#ifndef WEFT_IR_TEXT_WRITE_UNIQUE_NAMES_H_
#define WEFT_IR_TEXT_WRITE_UNIQUE_NAMES_H_

#include <cstddef>
#include <deque>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "ir/nodes/categories.h"
#include "ir/text/write/shared_nodes.h"

namespace weft::text {

class UniqueNames {
 public:
  // Each definition of a variable parses as another variable. So when one is
  // defined again, `shared` must forget the nodes from its earlier scope.
  explicit UniqueNames(SharedNodes& shared) : shared_(shared) {}

  void Define(const Var& var);
  // A variable that is not in scope is spelled by its own name.
  void AppendSpelling(const Var& var, std::string& out) const;

  // `Restore` ends the definitions made since `Mark` gave `mark`.
  size_t Mark() const { return in_scope_.size(); }
  void Restore(size_t mark);
  // Forgets every variable, as is due when `shared` starts afresh.
  void Clear();

 private:
  static constexpr size_t kNone = -1;

  struct Binding {
    const void* var;
    std::string spelling;
    size_t shared_mark;
    // A definition of the same variable, which is still in scope.
    size_t hidden = kNone;
    // The binding that has this variable's own name, if it is not this one.
    size_t namesake = kNone;
    size_t suffix = 0;
    // The suffix to try first for the next variable of this name.
    size_t next_suffix = 1;
  };
  struct History {
    size_t binding = kNone;
    // The marks of `shared_` around the variable's last scope.
    size_t shared_begin = 0;
    size_t shared_end = 0;
  };

  SharedNodes& shared_;
  std::deque<Binding> in_scope_;  // A deque, since `taken_` views its strings.
  absl::flat_hash_map<std::string_view, size_t> taken_;
  absl::flat_hash_map<const void*, History> histories_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_WRITE_UNIQUE_NAMES_H_
