#include "runtime/c_function.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/c_prototype.h"
#include "runtime/externs.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

// On x86-64 and AArch64, floats and other values each fill their own registers
// in order, and a function ignores those that it has no parameter for. So one
// call, which sets them all, serves every prototype.
struct Registers {
  template <class Result>
  Result Call(void* address) const {
    using Function =
        Result(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, double,
               double, double, double, double, double, double, double);
    return reinterpret_cast<Function*>(address)(
        words[0], words[1], words[2], words[3], words[4], words[5], floats[0],
        floats[1], floats[2], floats[3], floats[4], floats[5], floats[6],
        floats[7]);
  }

  std::array<int64_t, 6> words = {};
  std::array<double, 8> floats = {};
  size_t word_count = 0;
  size_t float_count = 0;
};

struct CFunction {
  CPrototype prototype;
  void* address;
};

// Integers become floats, and never the reverse.
std::optional<Scalar> Converted(DType from, Scalar value, DType to) {
  if (IsFloat(from)) return IsFloat(to) ? std::optional(value) : std::nullopt;
  if (IsFloat(to)) {
    return Scalar{.f = from == DType::kU64
                           ? static_cast<double>(static_cast<uint64_t>(value.i))
                           : static_cast<double>(value.i)};
  }
  const bool changes_sign = value.i < 0 && IsSigned(from) != IsSigned(to);
  if (changes_sign || WrapToInteger(to, value.i) != value.i)
    return std::nullopt;
  return value;
}

// Null if a pointer to `element` cannot stand for `value`.
std::optional<const void*> AddressOf(const ExternValue& value,
                                     std::optional<DType> element) {
  const auto dtype = static_cast<DType>(value.dtype);
  if (value.tag == ExternTag::kShape &&
      element.value_or(DType::kI64) == DType::kI64)
    return value.shape;
  const bool fits =
      value.tag == ExternTag::kTensor
          ? !element ||
                element == (dtype == DType::kIndex ? DType::kI64 : dtype)
          : value.tag == ExternTag::kHandle ||
                (value.tag == ExternTag::kString && !element);
  return fits ? std::optional(value.pointer) : std::nullopt;
}

// Gives whether `value` fits `type`.
bool Pass(const ExternValue& value, const CType& type, Registers& registers) {
  if (type.is_pointer) {
    const std::optional<const void*> address = AddressOf(value, type.dtype);
    registers.words[registers.word_count++] =
        reinterpret_cast<intptr_t>(address.value_or(nullptr));
    return address.has_value();
  }
  if (value.tag != ExternTag::kScalar || !type.dtype) return false;
  const auto dtype = static_cast<DType>(value.dtype);
  const std::optional<Scalar> number = Converted(
      dtype, IsFloat(dtype) ? Scalar{.f = value.f} : Scalar{.i = value.i},
      *type.dtype);
  if (!number) return false;
  if (!type.is_float()) {
    registers.words[registers.word_count++] = number->i;
  } else if (type.dtype == DType::kF64) {
    registers.floats[registers.float_count++] = number->f;
  } else {
    // A `float` lies in the low half of its register.
    registers.floats[registers.float_count++] = std::bit_cast<double>(
        uint64_t{std::bit_cast<uint32_t>(static_cast<float>(number->f))});
  }
  return true;
}

absl::Status PassArguments(const ExternCall& call,
                           const std::vector<CType>& params,
                           Registers& registers) {
  const absl::Span<const ExternValue> args(call.args, call.arg_count);
  const auto miscounted = [&] {
    return absl::InvalidArgumentError(
        absl::StrCat("its prototype has ", params.size(),
                     " parameters, but it is called with ", args.size()));
  };
  if (args.size() > params.size()) return miscounted();
  size_t next = 0;
  const auto pass = [&](const ExternValue& value) {
    if (Pass(value, params[next++], registers)) return absl::OkStatus();
    return absl::InvalidArgumentError(absl::StrCat(
        "argument ", next, " does not fit its type in the prototype"));
  };
  for (const ExternValue& arg : args) WEFT_RETURN_IF_ERROR(pass(arg));
  for (const ExternValue& arg : args) {
    if (arg.tag != ExternTag::kTensor) continue;
    for (int64_t d = 0; d < arg.length && next < params.size(); ++d) {
      WEFT_RETURN_IF_ERROR(
          pass(ExternValue::OfScalar(DType::kIndex, {.i = arg.shape[d]})));
    }
  }
  return next == params.size() ? absl::OkStatus() : miscounted();
}

// `CallExtern` refuses a result that is left in another dtype than `declared`.
ExternValue Invoke(const CFunction& function, const Registers& registers,
                   int32_t declared) {
  const CType& type = function.prototype.result;
  if (type.is_pointer)
    return ExternValue::OfHandle(registers.Call<void*>(function.address));
  if (!type.dtype) {
    registers.Call<void>(function.address);
    return {};
  }
  Scalar value = {};
  if (type.dtype == DType::kF64) {
    value.f = registers.Call<double>(function.address);
  } else if (type.dtype == DType::kF32) {
    value.f = registers.Call<float>(function.address);
  } else {
    value.i =
        WrapToInteger(*type.dtype, registers.Call<int64_t>(function.address));
  }
  // An `int` where a float is declared is likely a fault in the prototype.
  const bool converts =
      declared >= 0 && IsFloat(static_cast<DType>(declared)) == type.is_float();
  const DType wanted = converts ? static_cast<DType>(declared) : *type.dtype;
  const std::optional<Scalar> converted = Converted(*type.dtype, value, wanted);
  return converted ? ExternValue::OfScalar(wanted, *converted)
                   : ExternValue::OfScalar(*type.dtype, value);
}

int32_t CallCFunction(ExternCall* call) {
  const auto& function = *static_cast<const CFunction*>(call->state);
  Registers registers;
  const absl::Status status =
      PassArguments(*call, function.prototype.params, registers);
  if (!status.ok()) {
    status.message().copy(call->error, sizeof(call->error) - 1);
    return 1;
  }
  call->result = Invoke(function, registers, call->result.dtype);
  return 0;
}

absl::Status Register(CPrototype prototype, void* address) {
  const Registers limits;
  const size_t floats =
      std::ranges::count_if(prototype.params, &CType::is_float);
  if (floats > limits.floats.size() ||
      prototype.params.size() - floats > limits.words.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat(prototype.name, " has too many parameters: the limit is ",
                     limits.floats.size(), " floats, and ", limits.words.size(),
                     " integers or pointers"));
  }
  if (address == nullptr)
    return absl::InvalidArgumentError(prototype.name + " is a null pointer");
  // It is never freed, since another thread may be calling it when it is
  // replaced.
  auto* const function = new CFunction{std::move(prototype), address};
  RegisterExtern(function->prototype.name, CallCFunction, function);
  return absl::OkStatus();
}

}  // namespace

absl::Status RegisterCFunction(std::string_view prototype, void* address) {
  WEFT_ASSIGN_OR_RETURN(CPrototype parsed, ParseCPrototype(prototype));
  return Register(std::move(parsed), address);
}

absl::Status LoadCFunction(const std::string& library,
                           std::string_view prototype) {
  WEFT_ASSIGN_OR_RETURN(CPrototype parsed, ParseCPrototype(prototype));
  // The loader does not look for a bare name in the working directory.
  std::error_code absent;
  const std::string path = std::filesystem::is_regular_file(library, absent)
                               ? std::filesystem::absolute(library).string()
                               : library;
  void* const handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr)
    return absl::NotFoundError(absl::StrCat("cannot load ", dlerror()));
  void* const address = dlsym(handle, parsed.name.c_str());
  if (address == nullptr) {
    return absl::NotFoundError(
        absl::StrCat(library, " has no function ", parsed.name));
  }
  return Register(std::move(parsed), address);
}

}  // namespace weft
