// Emits the run-time checks that values have the types wanted of them, leaving
// out what their static types prove, and binds shape symbols on the way.

#ifndef WEFT_BACKENDS_HOST_TYPE_CHECKS_H_
#define WEFT_BACKENDS_HOST_TYPE_CHECKS_H_

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "backends/host/emitter.h"

namespace weft::host {

// Whether a closure of the first type passes as one of the second. Extents that
// depend on captured variables are left to the checks at each call of it.
bool ClosureMayFit(const FunctionType& actual, const FunctionType& wanted);

// Checks values that share symbols, such as the arguments of one call. It never
// rebinds the symbols themselves, which in a recursive call are the caller's.
class TypeChecks {
 public:
  TypeChecks(Emitter& emitter, List<Var> symbols)
      : emitter_(emitter), open_(symbols.begin(), symbols.end()) {}

  // `subject` starts the message, as in "`x` of @f".
  void Expect(const TypedOperand& value, const Type& type, std::string subject);
  // Lets other types mention `param`.
  void Name(const Var& param, const TypedOperand& value);
  // Compares the dimensions, which may need symbols that later values bind.
  void Finish();

  // After `Finish`.
  Register ValueOf(const Var& symbol);

 private:
  struct Expectation {
    TypedOperand value;
    Type type;
    std::string subject;
    // The value's own, where `type` states one that binds no symbol.
    std::vector<Expr> dims = {};
  };

  void ExpectTuple(const Expectation& tuple, bool is_item);
  void ExpectValue(Expectation expected, bool is_item);
  void RequireForm(const Expectation& expected);
  void RequireDims(const Expectation& expected);
  void Require(Register condition, const Expectation& expected);
  Var Temporary(Operand value, Type type);
  Expr InCallersTerms(const Expr& expr) const;

  Emitter& emitter_;
  absl::flat_hash_set<Var> open_;
  absl::flat_hash_map<Var, Expr> bound_;
  std::vector<Expectation> deferred_;
};

}  // namespace weft::host

#endif  // WEFT_BACKENDS_HOST_TYPE_CHECKS_H_
