// Emits calls of funcs, kernels, external functions and function values.

#ifndef WEFT_BACKENDS_HOST_CALLS_H_
#define WEFT_BACKENDS_HOST_CALLS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/host/emitter.h"

namespace weft::host {

struct Callee {
  enum class Form : uint8_t { kRoutine, kKernel, kExtern };

  Form form;
  uint32_t index;    // In the program's table for that form.
  std::string name;  // For messages.
  FunctionType signature;
  // A nested function's routine takes its closure first.
  std::optional<Register> closure = std::nullopt;
};

// Checks the arguments, and gives the results as a `func` sees them.
Operand EmitCall(Emitter& emitter, const Callee& callee,
                 std::vector<TypedOperand> args);

// Calls a function that is not known yet, and checks that it gives a `result`.
Operand EmitClosureCall(Emitter& emitter, const Operand& closure,
                        List<TypedOperand> args, const Type& result);

Program::Kernel DescribeKernel(std::string name, const FunctionType& signature);
Program::Extern DescribeExtern(std::string name, const FunctionType& signature);

}  // namespace weft::host

#endif  // WEFT_BACKENDS_HOST_CALLS_H_
