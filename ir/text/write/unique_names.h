// The printer's names for variables. No two that are in scope are spelled
// alike, so printed text never depends on shadowing.

#ifndef WEFT_IR_TEXT_WRITE_UNIQUE_NAMES_H_
#define WEFT_IR_TEXT_WRITE_UNIQUE_NAMES_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "ir/nodes/categories.h"
#include "ir/text/spelling.h"
#include "ir/text/write/shared_nodes.h"

namespace weft::text {

class UniqueNames {
 public:
  // Each definition of a variable parses as another variable. So when one is
  // defined again, `shared` must forget the nodes from its earlier scope.
  explicit UniqueNames(SharedNodes& shared) : shared_(shared) {}

  // `var` must live until its definition ends.
  void Define(const Var& var);
  // Makes room for that many more definitions.
  void Reserve(size_t count);
  // A variable that is not in scope is spelled by its own name.
  void AppendSpelling(const Var& var, std::string& out) const;

  // `Restore` ends the definitions made since `Mark` gave `mark`.
  size_t Mark() const { return in_scope_.size(); }
  void Restore(size_t mark);
  // Forgets every variable, as is due when `shared` starts afresh.
  void Clear();

 private:
  static constexpr uint32_t kNone = UINT32_MAX;

  struct Binding {
    // The variable's own name, or else that of the binding's `Respelling`.
    const std::string* spelling;
    uint32_t history;
    uint32_t shared_mark;
    // A definition of the same variable, which is still in scope.
    uint32_t hidden;
    // The suffix to try first for the next variable of this name.
    uint32_t next_suffix;
  };
  // For a binding whose name needs quotes or a suffix.
  struct Respelling {
    std::string spelling;
    // The binding that has this variable's own name, if it is not this one.
    uint32_t namesake = kNone;
    uint32_t suffix = 0;
  };
  struct History {
    const void* var;
    uint32_t binding = kNone;
    // The marks of `shared_` around the variable's last scope.
    uint32_t shared_begin = 0;
    uint32_t shared_end = 0;
  };

  // The binding that is spelled so. If there is none, the next one will be.
  uint32_t Claim(std::string_view spelling);
  const std::string& ClaimSpelling(const Var& var);
  const uint32_t* FindHistory(const Var& var) const;

  SharedNodes& shared_;
  std::vector<Binding> in_scope_;
  NameIndex by_spelling_;
  std::deque<Respelling>
      respellings_;  // A deque, since bindings point into it.
  std::vector<History> histories_;
  NameIndex by_variable_;
};

}  // namespace weft::text

#endif  // WEFT_IR_TEXT_WRITE_UNIQUE_NAMES_H_
