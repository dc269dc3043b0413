// Turning code into a function of its own.

#ifndef WEFT_TRANSFORMS_GRAPH_OUTLINE_H_
#define WEFT_TRANSFORMS_GRAPH_OUTLINE_H_

#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/uses.h"
#include "ir/module.h"
#include "ir/nodes.h"
#include "ir/structural.h"
#include "ir/substitute.h"

namespace weft {

// On a generated kernel: the positions of the parameters whose arguments are
// constants. A hint to the schedule, which may then rearrange them for free.
inline constexpr std::string_view kConstantsAttribute = "constants";
// On a kernel that a schedule wants run at compile time, however it grows its
// operand.
inline constexpr std::string_view kPacksAttribute = "packs";

// On a generated kernel: the positions of the parameters whose arguments are
// constants of `i8`, of which two seldom add up to more than 128 in size. A
// hint that an instruction which saturates will seldom need its slow form.
inline constexpr std::string_view kMildAttribute = "mild";

bool IsMildParameter(const Function& kernel, const Expr& buffer);
bool IsConstantParameter(const Function& kernel, const Expr& buffer);
// `attributes`, with one more such position.
Attributes WithConstantParameter(const Attributes& attributes, size_t position);

// The parameters that `code` needs as a function: its free variables, less the
// shape symbols that a call can read off the tensors.
std::vector<Var> ParametersFor(const Node& code);

// What the parameters and the symbols of `callee` stand for in a call with
// `args`. Nothing unless those are sure to fit.
std::optional<std::vector<Replacement>> BindParameters(const Function& callee,
                                                       List<Expr> args);

struct OutlinedCode {
  Stmt body;
  std::vector<Var> params;
  // What a call passes, in the terms of the place that the code came from.
  std::vector<Expr> args;
};
// Makes parameters of the constants that are not single numbers too, so that
// code which differs only in its weights becomes one function.
OutlinedCode TakeConstantsOut(Stmt code);

// Adds private functions to a module, each distinct one once.
class PrivateFunctions {
 public:
  explicit PrivateFunctions(Module& module) : module_(module) {}

  // Its variables are replaced by fresh, plain ones, so it may share them with
  // the code that it came from.
  Global Add(std::string_view name, Level level, List<Var> params, Type result,
             Stmt body, const Attributes& attributes = Attributes());

  // Makes a kernel of `body`, which fills `out`, and calls it on new memory.
  // `literals` has the arguments for the variables that the caller lacks.
  Call CallToFill(std::string_view name, const Var& out, Stmt body,
                  const absl::flat_hash_map<Var, Expr>& literals,
                  const ConstantValues& constants);

 private:
  Module& module_;
  absl::flat_hash_map<Node, Global, StructuralHasher, StructuralEquality>
      added_;
};

}  // namespace weft

#endif  // WEFT_TRANSFORMS_GRAPH_OUTLINE_H_
