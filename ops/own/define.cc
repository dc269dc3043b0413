#include "ops/define.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "ir/free_variables.h"
#include "ir/op_replacement.h"
#include "ir/text/printer.h"
#include "ir/type_inference.h"
#include "ops/own/usage.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr int kMaxNesting = 32;

// What lives as long as one definition.
struct Record {
  std::string_view Keep(std::string_view text) {
    return texts.emplace_back(text);
  }

  std::deque<std::string> texts;
  std::atomic<bool> is_replaced = false;
};

struct Records {
  std::mutex mutex;
  std::map<std::string_view, std::shared_ptr<Record>> by_name;
};

bool IsWord(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(
             name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

// The printer quotes a function's name if a call of it would mean another
// thing.
bool IsTakenInText(std::string_view name) {
  return Print(Var(std::string(name),
                   Signature(Level::kGraph, {}, VoidType()))) != name;
}

absl::Status CheckOperands(const OpDefinition& op) {
  Arity before = Arity::kOne;
  for (const OperandSpec& operand : op.operands) {
    if (before == Arity::kMany || operand.arity < before) {
      return Refuse("the operand `", operand.name,
                    "` cannot follow an optional or a repeated one");
    }
    before = operand.arity;
  }
  return absl::OkStatus();
}

absl::Status CheckAttributes(const OpDefinition& op) {
  std::set<std::string_view> names;
  for (const AttributeSpec& attribute : op.attributes) {
    if (!IsWord(attribute.name) || !names.insert(attribute.name).second) {
      return Refuse("the attribute `", attribute.name,
                    "` needs a name of its own, of letters, digits and _");
    }
    if (attribute.name == "channels_last" && op.element) {
      return Refuse(
          "`choose-layout` sets the attribute `channels_last` itself, so "
          "choose another name");
    }
    if (!attribute.default_value) continue;
    // A call that gives the default shows whether it is of its kind.
    const OpDefinition probe = {
        .name = op.name,
        .summary = "",
        .attributes = {attribute},
        .infer = [](const OpCall& /*call*/) { return VoidType(); }};
    WEFT_RETURN_IF_ERROR(
        InferCallType(Level::kGraph, Op(probe), {},
                      Attributes({Attribute(std::string(attribute.name),
                                            attribute.default_value)}))
            .status());
  }
  return absl::OkStatus();
}

absl::Status CheckDefinition(const OpDefinition& op, bool is_replacement) {
  if (!IsWord(op.name))
    return Refuse("a name has only letters, digits and _, and no digit first");
  if (!is_replacement && (FindOp(op.name) != nullptr || IsTakenInText(op.name)))
    return Refuse("Weft already has that name, so choose another");
  if (!op.infer || !!op.element + !!op.compose + !!op.kernel != 1) {
    return Refuse(
        "it has no meaning; make it with Composite, Elementwise, ByElement, "
        "ByKernel or ByExternal");
  }
  WEFT_RETURN_IF_ERROR(CheckOperands(op));
  return CheckAttributes(op);
}

absl::Status CheckComposition(const OpCall& call, const Type& type) {
  if (!type.Is<TensorType>() || !type.As<TensorType>().is_complete()) {
    return Refuse("the result is ", Print(type),
                  ", but must be a tensor whose dimensions follow from the "
                  "operands'");
  }
  // New operands show up a value that is kept from an earlier run.
  std::vector<Expr> args(call.args().begin(), call.args().end());
  for (Expr& arg : args) {
    if (arg.type().Is<TensorType>()) arg = Var("x", arg.type());
  }
  const std::vector<Var> given = FreeVariables(Tuple(args));
  const OpCall again(call.op(), args, call.attributes(), call.span());
  for (const Var& var : FreeVariables(call.op().compose(again))) {
    if (std::ranges::count(given, var) == 0)
      return Refuse("it uses `", var.name(), "`, a value from another call");
  }
  return absl::OkStatus();
}

using TypeRule = decltype(OpDefinition::infer);

absl::StatusOr<Type> InferChecked(const OpCall& call, const TypeRule& infer) {
  thread_local int nesting = 0;
  ++nesting;
  const absl::Cleanup leave = [] { --nesting; };
  if (nesting > kMaxNesting) {
    return Refuse("it calls itself, or ops nest more than ", kMaxNesting,
                  " deep");
  }
  WEFT_ASSIGN_OR_RETURN(Type type, infer(call));
  if (call.op().compose) WEFT_RETURN_IF_ERROR(CheckComposition(call, type));
  return type;
}

// Every call has its type inferred, so this is where a fault in a definition
// comes to light.
TypeRule Guarded(TypeRule infer, std::shared_ptr<const Record> record) {
  return [infer = std::move(infer), record = std::move(record)](
             const OpCall& call) -> absl::StatusOr<Type> {
    ++own_ops::uses;
    // Passes build calls by name, so they would mix the two definitions.
    if (record->is_replaced) {
      return Refuse("the op `", call.op().name,
                    "` was defined again after this call was built; parse, "
                    "load or build the module again");
    }
    absl::StatusOr<Type> type = InferChecked(call, infer);
    const std::string context =
        absl::StrCat("in the op `", call.op().name, "`: ");
    if (type.ok() || absl::StartsWith(type.status().message(), context))
      return type;
    return absl::Status(type.status().code(),
                        absl::StrCat(context, type.status().message()));
  };
}

}  // namespace

absl::Status DefineOp(OpDefinition op) {
  static auto* const records = new Records;
  const std::scoped_lock lock(records->mutex);
  const absl::Status status =
      CheckDefinition(op, records->by_name.contains(op.name));
  if (!status.ok())
    return Refuse("cannot define the op `", op.name, "`: ", status.message());

  const auto record = std::make_shared<Record>();
  op.name = record->Keep(op.name);
  op.summary = record->Keep(op.summary);
  for (OperandSpec& each : op.operands) each.name = record->Keep(each.name);
  for (AttributeSpec& each : op.attributes) each.name = record->Keep(each.name);
  op.infer = Guarded(std::move(op.infer), record);
  if (const auto old = std::exchange(records->by_name[op.name], record)) {
    old->is_replaced = true;
    ++own_ops::replacements;
  }
  internal::ReplaceOp(std::move(op));
  return absl::OkStatus();
}

}  // namespace weft
