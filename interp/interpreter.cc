#include "interp/interpreter.h"

#include <new>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "interp/activation.h"
#include "interp/fault.h"
#include "interp/observer.h"
#include "ir/text/printer.h"
#include "runtime/system/memory_limit.h"

namespace weft {
namespace {

absl::Status WrongArgumentCount(const Function& function, std::string_view name,
                                size_t given) {
  const auto append = [](std::string* out, const Var& param) {
    absl::StrAppend(out, param.name(), ": ", Print(param.type()));
  };
  const size_t count = function.params().size();
  return ErrorAt(function.span(), name, " takes ", count,
                 count == 1 ? " argument (" : " arguments (",
                 absl::StrJoin(function.params(), ", ", append), "), but got ",
                 given);
}

class Interpreter : public Executable {
 public:
  Interpreter(Module module, std::string entry, InterpreterOptions options)
      : module_(std::move(module)),
        entry_(std::move(entry)),
        options_(std::move(options)) {}

  absl::StatusOr<Value> Run(absl::Span<const Value> args) override {
    return Interpret(module_, entry_, args, options_);
  }

 private:
  Module module_;
  std::string entry_;
  InterpreterOptions options_;
};

}  // namespace

absl::StatusOr<Value> Interpret(const Module& module, std::string_view entry,
                                absl::Span<const Value> args,
                                const InterpreterOptions& options) {
  return Observe(module, entry, args, options, nullptr);
}

absl::StatusOr<Value> Observe(const Module& module, std::string_view entry,
                              List<Value> args,
                              const InterpreterOptions& options,
                              Observer* observer) {
  const std::string name = absl::StrCat("@", entry);
  const Function* const function = module.Find(entry);
  if (function == nullptr) {
    return absl::NotFoundError(absl::StrCat("there is no function ", name));
  }
  if (args.size() != function->params().size()) {
    return WrongArgumentCount(*function, name, args.size());
  }
  try {
    std::vector<interp::Datum> data;
    for (const Value& arg : args) {
      data.push_back(interp::FromValue(arg, module));
    }
    interp::Run run = {module, options, options.max_steps, observer};
    const interp::Datum result = interp::Activation::CallEntry(
        run, std::make_shared<const interp::Callable>(*function, name),
        std::move(data));
    return interp::ToValue(result, module,
                           absl::StrCat("the result of ", name));
  } catch (const interp::Fault& fault) {
    const absl::Status status = Locate(fault.status, function->span());
    return absl::Status(status.code(),
                        absl::StrCat(status.message(), fault.trail));
  } catch (const std::bad_alloc&) {
    return Locate(OutOfMemoryError("the interpreter"), function->span());
  }
}

std::unique_ptr<Executable> MakeInterpreter(Module module, std::string entry,
                                            InterpreterOptions options) {
  return std::make_unique<Interpreter>(std::move(module), std::move(entry),
                                       std::move(options));
}

}  // namespace weft
