#include "runtime/externs.h"

#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

template <class Entry>
class Registry {
 public:
  // Never destroyed, since other threads may outlive `main`.
  static Registry& Get() {
    static auto* const registry = new Registry;
    return *registry;
  }

  void Set(std::string_view name, Entry entry) {
    const std::unique_lock lock(mutex_);
    entries_.insert_or_assign(std::string(name), entry);
  }

  absl::StatusOr<Entry> Find(std::string_view name, std::string_view what,
                             std::string_view remedy) {
    const std::shared_lock lock(mutex_);
    const auto found = entries_.find(name);
    if (found != entries_.end()) return found->second;
    return absl::NotFoundError(absl::StrCat("no ", what, " named \"", name,
                                            "\" is registered; ", remedy));
  }

 private:
  std::shared_mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
};

bool HasDType(ExternTag tag) {
  return tag == ExternTag::kScalar || tag == ExternTag::kTensor;
}

std::string Describe(ExternTag tag, std::optional<DType> dtype) {
  const std::string_view element = dtype ? DTypeName(*dtype) : "any dtype";
  switch (tag) {
    case ExternTag::kNone:
      return "nothing";
    case ExternTag::kScalar:
      return absl::StrCat("a scalar of ", element);
    case ExternTag::kTensor:
      return absl::StrCat("a tensor of ", element);
    case ExternTag::kShape:
      return "a shape";
    case ExternTag::kString:
      return "a string";
    case ExternTag::kHandle:
      break;
  }
  return "a handle";
}

bool IsWellFormed(const ExternValue& value) {
  if (value.tag < ExternTag::kNone || value.tag > ExternTag::kHandle) {
    return false;
  }
  if (HasDType(value.tag) && (value.dtype < 0 || value.dtype >= kNumDTypes)) {
    return false;
  }
  if (value.tag == ExternTag::kString) {
    return value.length == 0 || (value.length > 0 && value.pointer != nullptr);
  }
  if (value.tag == ExternTag::kTensor || value.tag == ExternTag::kShape) {
    return value.length == 0 || (value.length > 0 && value.shape != nullptr);
  }
  return true;
}

// C code need not have rounded or extended the value as `Scalar` requires.
Scalar Normalized(DType dtype, const ExternValue& value) {
  if (IsFloat(dtype)) return {.f = RoundToFloat(dtype, value.f)};
  if (dtype == DType::kBool) return {.i = value.i != 0 ? 1 : 0};
  return {.i = WrapToInteger(dtype, value.i)};
}

absl::StatusOr<Value> CopyTensor(const ExternValue& value) {
  WEFT_ASSIGN_OR_RETURN(Tensor tensor,
                        Tensor::Allocate(static_cast<DType>(value.dtype),
                                         Extents(value.shape, value.length)));
  if (tensor.size() == 0) return tensor;
  if (value.pointer == nullptr) {
    return absl::InvalidArgumentError("it returned a tensor with no data");
  }
  std::memcpy(tensor.data(), value.pointer, tensor.byte_size());
  return tensor;
}

absl::StatusOr<Value> TakeResult(const ExternValue& result,
                                 const ExternResultType& expected) {
  if (!IsWellFormed(result)) {
    return absl::InvalidArgumentError("it returned a malformed value");
  }
  const auto dtype =
      static_cast<DType>(HasDType(result.tag) ? result.dtype : 0);
  if (expected.tag &&
      (result.tag != expected.tag ||
       (HasDType(result.tag) && expected.dtype && dtype != expected.dtype))) {
    return absl::InvalidArgumentError(absl::StrCat(
        "it is declared to return ", Describe(*expected.tag, expected.dtype),
        ", but returned ", Describe(result.tag, dtype)));
  }
  switch (result.tag) {
    case ExternTag::kNone:
      return TupleValue();
    case ExternTag::kScalar:
      return ScalarValue{dtype, Normalized(dtype, result)};
    case ExternTag::kTensor:
      return CopyTensor(result);
    case ExternTag::kShape:
      return ShapeValue{{result.shape, result.shape + result.length}};
    case ExternTag::kString: {
      const char* text = static_cast<const char*>(result.pointer);
      return std::string(text, text + result.length);
    }
    case ExternTag::kHandle:
      break;
  }
  return Handle{result.pointer};
}

absl::Status FailureOf(const ExternCall& call, int32_t code) {
  const std::string_view reason(call.error,
                                strnlen(call.error, sizeof(call.error)));
  return absl::InvalidArgumentError(
      reason.empty() ? absl::StrCat("it returned the code ", code)
                     : std::string(reason));
}

}  // namespace

ExternValue ExternValue::OfScalar(DType dtype, Scalar scalar) {
  ExternValue value;
  value.tag = ExternTag::kScalar;
  value.dtype = static_cast<int32_t>(dtype);
  if (IsFloat(dtype)) {
    value.f = scalar.f;
  } else {
    value.i = scalar.i;
  }
  return value;
}

ExternValue ExternValue::OfTensor(DType dtype, absl::Span<const int64_t> shape,
                                  void* data) {
  ExternValue value;
  value.tag = ExternTag::kTensor;
  value.dtype = static_cast<int32_t>(dtype);
  value.pointer = data;
  value.length = std::ssize(shape);
  value.shape = shape.data();
  return value;
}

ExternValue ExternValue::OfString(std::string_view text) {
  ExternValue value;
  value.tag = ExternTag::kString;
  value.pointer = const_cast<char*>(text.data());
  value.length = std::ssize(text);
  return value;
}

ExternValue ExternValue::OfHandle(void* pointer) {
  ExternValue value;
  value.tag = ExternTag::kHandle;
  value.pointer = pointer;
  return value;
}

void RegisterExtern(std::string_view name, ExternFunction function,
                    void* state) {
  Registry<RegisteredExtern>::Get().Set(name, {function, state});
}

void RegisterAllocator(std::string_view name, Allocator allocator) {
  Registry<Allocator>::Get().Set(name, allocator);
}

absl::StatusOr<RegisteredExtern> FindExtern(std::string_view name) {
  return Registry<RegisteredExtern>::Get().Find(
      name, "external function",
      "give it with --extern, weft.ops.register_external or RegisterExtern");
}

absl::StatusOr<Allocator> FindAllocator(std::string_view name) {
  return Registry<Allocator>::Get().Find(name, "allocator",
                                         "give it with RegisterAllocator");
}

absl::StatusOr<ExternValue> ToExternValue(const Value& value) {
  if (const auto* scalar = std::get_if<ScalarValue>(&value)) {
    return ExternValue::OfScalar(scalar->dtype, scalar->scalar);
  }
  if (const auto* tensor = std::get_if<Tensor>(&value)) {
    return ExternValue::OfTensor(tensor->dtype(), tensor->shape(),
                                 tensor->data());
  }
  if (const auto* shape = std::get_if<ShapeValue>(&value)) {
    ExternValue packed;
    packed.tag = ExternTag::kShape;
    packed.length = std::ssize(shape->dims);
    packed.shape = shape->dims.data();
    return packed;
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return ExternValue::OfString(*text);
  }
  if (const auto* type = std::get_if<TypeName>(&value)) {
    return ExternValue::OfString(type->text);
  }
  if (const auto* handle = std::get_if<Handle>(&value)) {
    return ExternValue::OfHandle(handle->pointer);
  }
  const auto* tuple = std::get_if<TupleValue>(&value);
  if (tuple != nullptr && tuple->items.empty()) return ExternValue();
  return absl::InvalidArgumentError(
      absl::StrCat(tuple != nullptr ? "a tuple" : "a function",
                   " cannot be passed to an external function"));
}

absl::StatusOr<Value> CallExtern(std::string_view name,
                                 absl::Span<const ExternValue> args,
                                 const ExternResultType& expected) {
  WEFT_ASSIGN_OR_RETURN(const RegisteredExtern callee, FindExtern(name));
  ExternCall call;
  call.args = args.data();
  call.arg_count = std::ssize(args);
  call.state = callee.state;
  // A function from another language converts its result to the declared dtype.
  call.result.dtype = expected.tag == ExternTag::kScalar && expected.dtype
                          ? static_cast<int32_t>(*expected.dtype)
                          : -1;
  const int32_t code = callee.function(&call);
  absl::StatusOr<Value> result =
      code == 0 ? TakeResult(call.result, expected) : FailureOf(call, code);
  if (call.release != nullptr) call.release(call.owner);
  if (result.ok()) return result;
  return absl::Status(result.status().code(),
                      absl::StrCat("the external function \"", name,
                                   "\" failed: ", result.status().message()));
}

}  // namespace weft
