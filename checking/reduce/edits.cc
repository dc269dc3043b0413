#include "checking/reduce/edits.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "ir/arithmetic.h"
#include "ir/graph_mutator.h"
#include "ir/mutator.h"
#include "ir/rewrite.h"
#include "ir/substitute.h"
#include "ir/subtype.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "transforms/graph/dead_code.h"

namespace weft {
namespace {

// Numbers the opportunities, and says which to take.
class Window {
 public:
  Window(size_t first, size_t count) : first_(first), past_(first + count) {}
  bool Takes() {
    const size_t number = seen_++;
    return number >= first_ && number < past_;
  }
  bool is_reached() const { return seen_ > first_; }

 private:
  size_t first_;
  size_t past_;
  size_t seen_ = 0;
};

// An edit of single nodes. `smaller` gives a replacement, or null.
Edit OfNodes(std::function<Node(const Node&)> smaller) {
  return [smaller = std::move(smaller)](Module module,
                                        const std::string& /*entry*/,
                                        size_t first, size_t count) {
    Window window(first, count);
    for (size_t i = 0; i < module.size(); ++i) {
      Stmt body = module.function(i).body();
      RewriteInPlace<Sharing::kTree>(
          body, Before{[&](const Node& node) {
            if (node.Is<Type>() || node.Is<Attributes>() || node.Is<Shape>() ||
                node.Is<Jump>())
              return node;
            Node replacement = smaller(node);
            return replacement && window.Takes() ? replacement : Node();
          }});
      module.function(i).set_body(std::move(body));
    }
    return window.is_reached() ? std::optional(std::move(module))
                               : std::nullopt;
  };
}

// A scalar's uses get a number in its place, so whole runs of statements can
// go.
class StatementDropper : public Mutator<StatementDropper> {
 public:
  explicit StatementDropper(Window& window) : window_(window) {}

  Stmt Visit(Stmt stmt) {
    const bool can_go = !stmt.Is<Seq>() && !stmt.Is<Jump>() &&
                        !stmt.Is<Branch>() && !stmt.Is<Return>();
    if (!can_go || !window_.Takes()) return MutateChildren(std::move(stmt));
    if (const auto* let = stmt.TryAs<Let>();
        let != nullptr && let->var().type().Is<ScalarType>()) {
      Remap(let->var(), Number(let->var().type(), 1));
    }
    return Nop();
  }

 private:
  Window& window_;
};

std::optional<Module> DropStatements(Module module,
                                     const std::string& /*entry*/, size_t first,
                                     size_t count) {
  Window window(first, count);
  for (size_t i = 0; i < module.size(); ++i)
    StatementDropper(window).Apply(module.function(i));
  return window.is_reached() ? std::optional(std::move(module)) : std::nullopt;
}

std::optional<Module> DropFunctions(Module module, const std::string& entry,
                                    size_t first, size_t count) {
  Window window(first, count);
  absl::flat_hash_set<std::string> dropped;
  for (const Module::Entry& each : module.entries()) {
    if (each.name != entry && window.Takes()) dropped.insert(each.name);
  }
  module.RemoveIf(
      [&](const Module::Entry& each) { return dropped.contains(each.name); });
  return window.is_reached() ? std::optional(std::move(module)) : std::nullopt;
}

// The two kinds of edit below need the entry's bindings in one plain sequence.
std::vector<Stmt> FlatBindings(const Function& function) {
  const Stmt flat = Rewrite(
      function.body(), [](Dataflow block) { return block.body(); },
      [](const Definition& d) {
        return d.var().var_kind() == VarKind::kDataflow
                   ? Var(d.var().name(), d.var().type())
                   : d.var();
      });
  return {StatementsOf(flat).begin(), StatementsOf(flat).end()};
}

// The entry with another body, and of `params` only those that it needs.
Module WithEntry(Module module, const std::string& entry,
                 std::vector<Var> params, Type result, Stmt body) {
  const Function old = *module.Find(entry);
  const auto make = [&] {
    return Function(Signature(old.level(), params, result, old.purity()), body);
  };
  Function function = make();
  if (!old.is_kernel()) RemoveDeadBindings(function);
  body = function.body();
  std::erase_if(params, [&](const Var& param) {
    return param.type().Is<TensorType>() && !old.is_kernel() &&
           !Uses(body, param);
  });
  module.Set(entry, make());
  return module;
}

// Returns an earlier value. Each opportunity is taken alone, the earliest
// first.
std::optional<Module> EndEarlier(const Module& module, const std::string& entry,
                                 size_t first, size_t /*count*/) {
  const Function& function = *module.Find(entry);
  std::vector<Stmt> stmts = FlatBindings(function);
  if (function.is_kernel() || first + 1 >= stmts.size()) return std::nullopt;
  if (!stmts[first].Is<Let>()) return module;
  const Var result = stmts[first].As<Let>().var();
  stmts.resize(first + 1);
  stmts.push_back(Return(result));
  return WithEntry(module, entry,
                   {function.params().begin(), function.params().end()},
                   result.type(), Sequence(stmts));
}

// Takes tensors as inputs, in place of computing or holding them. The latest
// first.
std::optional<Module> StartLater(const Module& module, const std::string& entry,
                                 size_t first, size_t count) {
  const Function& function = *module.Find(entry);
  if (function.is_kernel()) return std::nullopt;
  Window window(first, count);
  std::vector<Var> params(function.params().begin(), function.params().end());
  std::vector<Stmt> stmts = FlatBindings(function);
  for (size_t i = stmts.size(); i-- > 0;) {
    const auto* let = stmts[i].TryAs<Let>();
    if (let != nullptr && let->var().type().Is<TensorType>() &&
        window.Takes()) {
      params.push_back(let->var());
      stmts[i] = Nop();
    }
  }
  const Stmt body = Rewrite(Sequence(stmts), [&](Constant constant) -> Expr {
    if (!window.Takes()) return constant;
    return params.emplace_back("weights", constant.type());
  });
  if (!window.is_reached()) return std::nullopt;
  return WithEntry(module, entry, params, function.result(), body);
}

std::optional<Module> DropParameters(Module module, const std::string& entry,
                                     size_t first, size_t count) {
  const Function function = *module.Find(entry);
  Window window(first, count);
  std::vector<Var> params;
  for (const Var& param : function.params()) {
    if (Uses(function.body(), param) || !window.Takes())
      params.push_back(param);
  }
  if (!window.is_reached()) return std::nullopt;
  module.Set(entry, Function(Signature(function.level(), params,
                                       function.result(), function.purity()),
                             function.body(), function.attributes()));
  return module;
}

// Each distinct size becomes 1, or else half of what it is.
std::optional<Module> ShrinkSizes(Module module, const std::string& entry,
                                  size_t first, size_t /*count*/) {
  const Function function = *module.Find(entry);
  std::set<int64_t, std::greater<>> sizes;
  Walk<Sharing::kDag>(
      function.is_kernel() ? Node(function) : Node(function.signature()),
      [&](const IntConst& number) {
        if (number.dtype() == DType::kIndex && number.value() > 1)
          sizes.insert(number.value());
      });
  if (first >= 2 * sizes.size()) return std::nullopt;
  const int64_t size =
      *std::next(sizes.begin(), static_cast<ptrdiff_t>(first / 2));
  const auto shrink = [&](IntConst number) -> Expr {
    return number.dtype() == DType::kIndex && number.value() == size
               ? Index(first % 2 == 0 ? 1 : (size + 1) / 2)
               : std::move(number);
  };
  if (function.is_kernel()) {
    module.Set(entry, Rewrite(function, shrink).As<Function>());
    return module;
  }
  std::vector<Var> params;
  std::vector<Replacement> smaller;
  for (const Var& param : function.params()) {
    smaller.emplace_back(
        param,
        params.emplace_back(param.WithType(Rewrite(param.type(), shrink))));
  }
  // The types of the bindings, and of the result, follow.
  struct Retyper : GraphMutator<Retyper> {
  } retyper;
  for (const auto& [param, replacement] : smaller)
    retyper.Remap(param, replacement);
  const absl::StatusOr<Function> retyped = retyper.Run(Function(
      Signature(Level::kGraph, params, function.result(), function.purity()),
      function.body()));
  if (retyped.ok()) module.Set(entry, *retyped);
  return module;
}

Node BodyOf(const Node& node, size_t arm) {
  if (const auto* loop = node.TryAs<For>())
    return arm == 0
               ? Scope(Substitute(loop->body(), loop->var(), loop->begin()))
               : Node();
  if (node.Is<If>()) return Scope(node.children()[1 + arm].As<Stmt>());
  const bool is_plain = node.Is<Scope>() || node.Is<Annotate>() ||
                        (node.Is<While>() && !node.As<While>().var());
  if (!is_plain || arm != 0) return {};
  return node.Is<While>() ? node.As<While>().body() : node.children().back();
}

Node OperandOf(const Node& node, size_t which) {
  if (!node.Is<Expr>()) return {};
  for (const Node& child : node.children()) {
    if (child.Is<Expr>() &&
        SameType(child.As<Expr>().type(), node.As<Expr>().type()) &&
        which-- == 0)
      return child;
  }
  return {};
}

Node NumberFor(const Node& node, int value) {
  const bool is_computed = node.Is<Expr>() &&
                           node.As<Expr>().type().Is<ScalarType>() &&
                           !node.children().empty();
  return is_computed ? Number(node.As<Expr>().type(), value) : Node();
}

}  // namespace

const std::vector<Edit>& AllEdits() {
  static const auto* const edits = new std::vector<Edit>{
      DropFunctions,
      EndEarlier,
      StartLater,
      DropStatements,
      OfNodes([](const Node& node) { return BodyOf(node, 0); }),
      OfNodes([](const Node& node) { return BodyOf(node, 1); }),
      ShrinkSizes,
      OfNodes([](const Node& node) { return NumberFor(node, 1); }),
      OfNodes([](const Node& node) { return NumberFor(node, 0); }),
      OfNodes([](const Node& node) { return OperandOf(node, 0); }),
      OfNodes([](const Node& node) { return OperandOf(node, 1); }),
      DropParameters,
  };
  return *edits;
}

}  // namespace weft
