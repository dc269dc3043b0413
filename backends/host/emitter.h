// What the parts of the compiler share while they emit one routine.

#ifndef WEFT_BACKENDS_HOST_EMITTER_H_
#define WEFT_BACKENDS_HOST_EMITTER_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/host/operand.h"
#include "backends/host/routine_builder.h"
#include "ir/nodes.h"

namespace weft::host {

// A value, and what is known of it before the program runs.
struct TypedOperand {
  Operand operand;
  Type type;
  // The expression that gave it, or null.
  Expr source = Expr();
};

class Emitter {
 public:
  Emitter(Program& program, std::string name, bool is_adapter)
      : builder_(program, std::move(name), is_adapter), convert_(builder_) {}
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;
  virtual ~Emitter() = default;

  RoutineBuilder& builder() { return builder_; }
  OperandConverter& convert() { return convert_; }

  virtual Operand Emit(const Expr& expr) = 0;
  // Adds the pattern of the closures that fit `type`, and gives its position.
  virtual uint32_t AddFunctionPattern(const FunctionType& type) = 0;
  Register EmitWord(const Expr& expr) { return convert_.Word(Emit(expr)); }
  std::vector<Register> EmitWords(List<Expr> exprs) {
    std::vector<Register> words;
    for (const Expr& expr : exprs) words.push_back(EmitWord(expr));
    return words;
  }

  // No variable is defined again while in scope, so none needs unbinding.
  void Bind(const Var& var, Operand value) {
    variables_.insert_or_assign(var, std::move(value));
  }
  const Operand& Lookup(const Var& var) const { return variables_.at(var); }

 private:
  RoutineBuilder builder_;
  OperandConverter convert_;
  absl::flat_hash_map<Var, Operand> variables_;
};

}  // namespace weft::host

#endif  // WEFT_BACKENDS_HOST_EMITTER_H_
