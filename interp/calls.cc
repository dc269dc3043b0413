// Calls of funcs, kernels, closures and external functions.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "interp/activation.h"
#include "interp/fault.h"
#include "ir/op.h"
#include "runtime/externs.h"

namespace weft::interp {
namespace {

const FunctionType& SignatureOf(const Callable& callee) {
  return callee.code.type().As<FunctionType>();
}

const Buffer* AsBuffer(const Datum& datum) {
  const auto* buffer = std::get_if<BufferRef>(&datum);
  return buffer != nullptr ? buffer->get() : nullptr;
}

// A callee's subscripts start at zero, also in a buffer that `realize` made.
void DropOrigins(Datum& arg) {
  const Buffer* const buffer = AsBuffer(arg);
  if (buffer == nullptr || !buffer->has_origins()) return;
  Buffer plain = *buffer;
  plain.set_origins({});
  arg = MakeBuffer(std::move(plain));
}

// Refuses the arguments that no function may be given, whatever their types.
void CheckUsable(const Callable& callee, List<Datum> args, Span span) {
  const List<Var> params = SignatureOf(callee).params();
  for (size_t i = 0; i < args.size(); ++i) {
    const auto refuse = [&](const auto&... reason) {
      Fail(span, "the argument for `", params[i].name(), "` of ", callee.name,
           reason...);
    };
    if (HasUnwrittenLane(args[i])) refuse(" is unwritten");
    const Buffer* const buffer = AsBuffer(args[i]);
    if (buffer == nullptr) continue;
    if (buffer->is_absent()) {
      refuse(" is out of range, as it was not allocated");
    }
    if (!params[i].is_mutable()) continue;
    for (size_t j = 0; j < args.size(); ++j) {
      const Buffer* const other = AsBuffer(args[j]);
      if (j != i && other != nullptr && buffer->Overlaps(*other)) {
        refuse(" is `mut`, and overlaps that for `", params[j].name(), "`");
      }
    }
  }
}

ExternResultType ExpectedResult(const Type& type) {
  if (type.Is<ScalarType>()) return {ExternTag::kScalar, type.dtype()};
  if (const auto* tensor = type.TryAs<TensorType>()) {
    return {ExternTag::kTensor,
            tensor->has_dtype() ? std::optional(type.dtype()) : std::nullopt};
  }
  if (type.Is<ShapeType>()) return {ExternTag::kShape, std::nullopt};
  if (IsOpaque(type, Opaque::kString)) {
    return {ExternTag::kString, std::nullopt};
  }
  if (IsOpaque(type, Opaque::kHandle)) {
    return {ExternTag::kHandle, std::nullopt};
  }
  if (IsVoid(type)) return {ExternTag::kNone, std::nullopt};
  return {};
}

}  // namespace

Datum Activation::CallEntry(Run& run, const CallableRef& callee,
                            std::vector<Datum> args) {
  Datum result = Activation(run, 0).InvokeOnValues(
      callee, std::move(args), [](size_t) { return false; },
      callee->code.span());
  if (const std::optional<Span> start = run.copies.Unfinished()) {
    Fail(*start, "this copy is never waited for");
  }
  return result;
}

Datum Activation::EvaluateCall(const Call& call) {
  const auto callee = std::get<CallableRef>(Evaluate(call.callee()));
  std::vector<Datum> args = EvaluateAll(call.args());
  if (level_ == Level::kKernel) {
    for (Datum& arg : args) DropOrigins(arg);
    return Invoke(callee, args, call.span());
  }
  const auto is_destination = [&](size_t i) {
    return AsCallOf(call.args()[i], "empty") != nullptr ||
           AsCallOf(call.args()[i], "place") != nullptr;
  };
  return InvokeOnValues(callee, std::move(args), is_destination, call.span());
}

Datum Activation::InvokeOnValues(const CallableRef& callee,
                                 std::vector<Datum> args,
                                 absl::FunctionRef<bool(size_t)> is_destination,
                                 Span span) {
  const FunctionType& signature = SignatureOf(*callee);
  if (run_.options.run_kernel && callee->code.Is<Function>() &&
      signature.level() == Level::kKernel)
    return Delegate(*callee, args, span);
  std::vector<Datum> results;
  for (size_t i = 0; i < args.size(); ++i) {
    const Buffer* const buffer = AsBuffer(args[i]);
    if (!signature.params()[i].is_mutable() || buffer == nullptr) continue;
    if (!is_destination(i)) {
      args[i] = MakeBuffer(ValueOrFail(buffer->Copy(), span));
    }
    results.push_back(args[i]);
  }
  Datum returned = Invoke(callee, args, span);
  if (!IsVoid(signature.result())) {
    results.insert(results.begin(), std::move(returned));
  }
  return results.size() == 1 ? std::move(results[0])
                             : MakeTuple(std::move(results));
}

Datum Activation::Invoke(const CallableRef& callee, List<Datum> args,
                         Span span) {
  if (depth_ >= kMaxCallDepth) {
    Fail(span, "calls nest too deeply: the call depth limit is ",
         kMaxCallDepth);
  }
  CheckUsable(*callee, args, span);
  Activation inner(run_, depth_ + 1, SignatureOf(*callee).level());
  const Frame::Region region(inner.frame_);
  inner.BindCaptures(callee);
  inner.BindParameters(*callee, args, span);
  if (const auto* function = callee->code.TryAs<Function>()) {
    const auto execute = [&] { return inner.Execute(function->body()); };
    const auto where = [&] {
      return absl::StrCat("in ", callee->name,
                          span.known() ? ", called at " : "", span.Location());
    };
    const bool returned =
        (depth_ == 0 ? execute() : Within(where, execute)) == Flow::kReturn;
    return returned ? std::move(inner.returned_) : MakeTuple({});
  }
  return AtSpan(
      span, [&] { return inner.RunExtern(callee->code.As<Extern>(), args); });
}

Datum Activation::Delegate(const Callable& kernel, List<Datum> args,
                           Span span) {
  std::vector<Value> values;
  for (const Datum& arg : args) {
    const Buffer* const buffer = AsBuffer(arg);
    // What a kernel leaves unwritten is then the same in every run.
    if (buffer != nullptr && buffer->FirstUnwritten() == 0) {
      const Tensor fresh = buffer->AsTensor();
      std::fill_n(fresh.data_as<char>(), fresh.byte_size(), 0);
    }
    values.push_back(buffer != nullptr
                         ? buffer->AsTensor()
                         : ToValue(arg, run_.module, "an argument"));
  }
  // Its name is written with an `@`.
  return FromValue(
      ValueOrFail(run_.options.run_kernel(kernel.name.substr(1), values), span),
      run_.module);
}

void Activation::BindCaptures(const CallableRef& callee) {
  for (const auto& [var, value] : callee->captures) frame_.Bind(var, value);
  const auto* function = callee->code.TryAs<Function>();
  if (function != nullptr && function->self()) {
    frame_.Bind(function->self(), callee);
  }
}

Datum Activation::RunExtern(const Extern& function, List<Datum> args) {
  const FunctionType& signature = function.signature();
  std::vector<Value> values;
  ShapeValue mutable_positions;
  for (int64_t i = 0; i < std::ssize(args); ++i) {
    const Var& param = signature.params()[i];
    if (param.is_mutable()) mutable_positions.dims.push_back(i);
    // Nobody can see what C code reads, so all but a `mut` buffer must be
    // written.
    values.push_back(
        param.is_mutable()
            ? AsBuffer(args[i])->AsTensor()
            : ToValue(args[i], run_.module,
                      absl::StrCat("the argument for `", param.name(), "` of ",
                                   function.name())));
  }
  // This stays behind the arguments, as in compiled code.
  values.emplace_back(std::move(mutable_positions));
  std::vector<ExternValue> packed;
  for (const Value& value : values) {
    packed.push_back(ValueOrFail(ToExternValue(value), Span()));
  }
  const Type& type = signature.result();
  Datum result = FromValue(
      ValueOrFail(CallExtern(function.name(), {packed.data(), args.size()},
                             ExpectedResult(type)),
                  Span()),
      run_.module);
  if (!Conforms(result, type)) {
    Fail(Span(), function.name(), " must return ", DescribeExpected(type),
         ", but returned ", Describe(result));
  }
  for (size_t i = 0; i < args.size(); ++i) {
    if (signature.params()[i].is_mutable()) AsBuffer(args[i])->MarkAllWritten();
  }
  return result;
}

}  // namespace weft::interp
