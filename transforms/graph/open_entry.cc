#include "transforms/graph/open_entry.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "ir/entry_attributes.h"
#include "ir/graph_mutator.h"
#include "ir/module.h"
#include "ir/type_inference.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/graph/dataflow.h"

namespace weft {
namespace {

bool IsCompleteTensor(const Expr& value) {
  return value.type().Is<TensorType>() &&
         value.type().As<TensorType>().is_complete();
}

List<Expr> ItemsOf(const Expr& value) {
  return value && value.Is<Tuple>() ? value.As<Tuple>().items() : List<Expr>();
}

}  // namespace

absl::StatusOr<OpenEntry> OpenEntry::Of(Function function) {
  const absl::Status refusal = UnsupportedAt(
      function.span(),
      "state and last rows need a func with one `return`, whose inputs and "
      "outputs are all plain tensors of known rank");
  if (function.is_kernel() || function.self() ||
      function.attributes().Find(kStateAttribute) ||
      function.attributes().Find(kInputGroupsAttribute) ||
      function.attributes().Find(kOutputGroupsAttribute))
    return refusal;
  WEFT_ASSIGN_OR_RETURN(function,
                        Normalized(WithoutDataflow(std::move(function))));
  const List<Stmt> stmts = StatementsOf(function.body());
  int returns = 0;
  Walk(function.body(), [&](const Node& node) {
    returns += node.Is<Return>() ? 1 : 0;
    return node.Is<Expr>() ? WalkStep::kSkip : WalkStep::kContinue;
  });
  if (returns != 1 || !stmts.back().Is<Return>() ||
      !stmts.back().As<Return>().value())
    return refusal;

  OpenEntry entry = {function,
                     {function.params().begin(), function.params().end()},
                     Var(),
                     {stmts.begin(), stmts.end() - 1},
                     {}};
  if (function.attributes().Find(kTakesSeedAttribute) &&
      !entry.inputs.empty()) {
    entry.seed = entry.inputs.back();
    entry.inputs.pop_back();
  }
  Expr result = stmts.back().As<Return>().value();
  if (const Stmt* let = entry.DefinitionOf(result);
      let != nullptr && let->As<Let>().value().Is<Tuple>())
    result = let->As<Let>().value();
  const List<Expr> values =
      result.Is<Tuple>() ? ItemsOf(result) : List<Expr>(&result, 1);
  if (!std::ranges::all_of(values, IsCompleteTensor) ||
      !std::ranges::all_of(entry.inputs, IsCompleteTensor))
    return refusal;
  const Expr names = function.attributes().Find(kOutputNamesAttribute);
  for (const Expr& value : values) {
    const size_t i = entry.outputs.size();
    const bool is_named =
        i < ItemsOf(names).size() && ItemsOf(names)[i].Is<String>();
    entry.outputs.push_back(
        {is_named ? ItemsOf(names)[i].As<String>().value() : absl::StrCat(i),
         value});
  }
  return entry;
}

absl::StatusOr<Function> OpenEntry::Close() const {
  std::vector<Var> params = inputs;
  if (seed) params.push_back(seed);
  std::vector<Expr> names;
  std::vector<Expr> values;
  for (const auto& [name, value] : outputs) {
    names.push_back(String(name));
    values.push_back(value);
  }
  const Expr result = values.size() == 1 ? values[0] : Tuple(values);
  const Stmt body = Sequence({Sequence(stmts), Return(result)});
  return Normalized(WithSpan(
      Function(
          Signature(Level::kGraph, params,
                    EraseDefinitions(result.type(), body), original.purity()),
          body,
          original.attributes().With(std::string(kOutputNamesAttribute),
                                     Tuple(names))),
      original.span()));
}

absl::StatusOr<size_t> OpenEntry::FindOutput(std::string_view name) const {
  const auto found = std::ranges::find(outputs, name, &Output::name);
  if (found != outputs.end()) return found - outputs.begin();
  const auto append = [](std::string* out, const Output& output) {
    *out += output.name;
  };
  return absl::InvalidArgumentError(
      absl::StrCat("the model has no output `", name, "`; it has ",
                   absl::StrJoin(outputs, ", ", append)));
}

Stmt* OpenEntry::DefinitionOf(const Expr& value) {
  const auto found = std::ranges::find_if(stmts, [&](const Stmt& stmt) {
    return stmt.Is<Let>() && value == stmt.As<Let>().var();
  });
  return found != stmts.end() ? &*found : nullptr;
}

}  // namespace weft
