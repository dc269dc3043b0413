#include "python/native/external_functions.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "python/native/arrays.h"
#include "python/native/hooks.h"
#include "runtime/c_function.h"
#include "runtime/externs.h"

namespace weft::python {
namespace {

constinit bool has_external_functions = false;

struct Callable {
  py::object function;
  // The positions of the arguments that it may change, from either end.
  py::tuple writes;
};

py::object ToPython(const ExternValue& value) {
  const auto dtype = static_cast<DType>(value.dtype);
  switch (value.tag) {
    case ExternTag::kScalar:
      if (IsFloat(dtype)) return py::float_(value.f);
      if (dtype == DType::kBool) return py::bool_(value.i != 0);
      return FromIntConst(IntConst(dtype, value.i));
    case ExternTag::kShape: {
      py::list dims;
      for (const int64_t dim : Extents(value.shape, value.length))
        dims.append(dim);
      return dims;
    }
    case ExternTag::kString:
      return py::str(static_cast<const char*>(value.pointer), value.length);
    case ExternTag::kHandle:
      return py::int_(reinterpret_cast<uintptr_t>(value.pointer));
    default:
      return py::none();
  }
}

// On entry, `call.result.dtype` is that of a scalar result, and else negative.
void SetResult(py::handle result, ExternCall& call) {
  if (result.is_none()) return;
  if (call.result.dtype >= 0) {
    const auto dtype = static_cast<DType>(call.result.dtype);
    const Expr number = ToNumber(result, dtype);
    call.result = ExternValue::OfScalar(
        dtype, IsFloat(dtype) ? Scalar{.f = number.As<FloatConst>().value()}
                              : Scalar{.i = number.As<IntConst>().value()});
    return;
  }
  auto* const tensor = new Tensor(ValueOrRaise(
      BorrowedTensor().Read(result, "result", std::nullopt).Clone()));
  call.result =
      ExternValue::OfTensor(tensor->dtype(), tensor->shape(), tensor->data());
  call.owner = tensor;
  call.release = [](void* owner) { delete static_cast<Tensor*>(owner); };
}

// The interpreter, host programs and kernels all put one more value behind the
// arguments: a shape that lists the positions of the `mut` parameters.
bool IsMutable(const ExternCall& call, int64_t position) {
  const ExternValue& listed = call.args[call.arg_count];
  return std::count(listed.shape, listed.shape + listed.length, position) > 0;
}

// The function gets copies of tensors, since it may keep them.
void CallWithGil(const Callable& callable, ExternCall& call) {
  py::tuple args(call.arg_count);
  std::vector<std::pair<Tensor, void*>> changed;
  for (int64_t i = 0; i < call.arg_count; ++i) {
    const ExternValue& arg = call.args[i];
    if (arg.tag != ExternTag::kTensor) {
      args[i] = ToPython(arg);
      continue;
    }
    const Tensor copy = ValueOrRaise(
        Tensor::Wrap(static_cast<DType>(arg.dtype),
                     Extents(arg.shape, arg.length), arg.pointer, nullptr)
            .Clone());
    const bool is_written = callable.writes.contains(i) ||
                            callable.writes.contains(i - call.arg_count);
    if (is_written && !IsMutable(call, i)) {
      throw py::value_error(absl::StrCat(
          "`writes` lists argument ", i,
          ", whose parameter is not `mut`; declare it so, or do not list it"));
    }
    if (is_written && copy.size() > 0) changed.emplace_back(copy, arg.pointer);
    args[i] = ToArray(copy, is_written ? Access::kWrite : Access::kRead);
  }
  SetResult(CallPython(callable.function, args), call);
  for (const auto& [copy, place] : changed)
    std::memcpy(place, copy.data(), copy.byte_size());
}

// Takes the exception that is set, and gives the text that will stand for it.
std::string RememberException() {
  try {
    const py::error_already_set error;
    return py::module_::import("weft._errors")
        .attr("remember")(error.value())
        .cast<std::string>();
  } catch (const std::exception& error) {
    return error.what();
  }
}

// Any thread may call this, and no exception may pass through compiled code.
int32_t CallCallable(ExternCall* call) {
  const py::gil_scoped_acquire acquired;
  const auto done = py::reinterpret_steal<py::object>(ReturnToPython([&] {
    CallWithGil(*static_cast<const Callable*>(call->state), *call);
    return py::none();
  }));
  if (done) return 0;
  RememberException().copy(call->error, sizeof(call->error) - 1);
  return 1;
}

}  // namespace

bool HasExternalFunctions() { return has_external_functions; }

void BindExternalFunctions(py::module_& module) {
  module.def("register_callable", [](std::string_view name, py::object function,
                                     py::tuple writes) {
    has_external_functions = true;
    // It is never freed, since another thread may be calling it when it is
    // replaced.
    RegisterExtern(name, CallCallable,
                   new Callable{std::move(function), std::move(writes)});
  });
  module.def(
      "register_c_function", [](std::string_view prototype, uintptr_t address) {
        has_external_functions = true;
        RaiseIfError(
            RegisterCFunction(prototype, reinterpret_cast<void*>(address)));
      });
}

}  // namespace weft::python
