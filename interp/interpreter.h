// The reference interpreter, which defines what every program means. It is a
// plain tree walk that checks everything; docs/semantics.md states its rules.

#ifndef WEFT_INTERP_INTERPRETER_H_
#define WEFT_INTERP_INTERPRETER_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "interp/options.h"
#include "ir/module.h"
#include "runtime/value.h"

namespace weft {

// Calls the function `entry` of a verified module, as `Executable::Run` does.
// The code kOutOfRange means that `index` arithmetic overflowed, and nothing
// else: passes may assume that it does not, so validation discards such inputs.
absl::StatusOr<Value> Interpret(const Module& module, std::string_view entry,
                                absl::Span<const Value> args,
                                const InterpreterOptions& options = {});

std::unique_ptr<Executable> MakeInterpreter(Module module, std::string entry,
                                            InterpreterOptions options = {});

}  // namespace weft

#endif  // WEFT_INTERP_INTERPRETER_H_
