// The mutator for graph passes: it keeps a func in A-normal form, with its
// types inferred. It has the hooks of ir/mutator.h, which may also return
// nested calls, emit bindings through `builder()`, and add functions to
// `module()`:
//
//   struct Decompose : GraphMutator<Decompose> {
//     Expr Leave(Call call) { ... }
//   };
//
// A variable follows its value's type, unless it was declared with a wider one
// that still fits. So does a function's result. Emptied blocks are dropped.

#ifndef WEFT_IR_GRAPH_MUTATOR_H_
#define WEFT_IR_GRAPH_MUTATOR_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "ir/block_builder.h"
#include "ir/module.h"
#include "ir/mutator.h"

namespace weft {

// `function` in A-normal form, with its types inferred.
absl::StatusOr<Function> Normalized(Function function);

class GraphMutatorBase : public MutatorBase {
 public:
  // The pass's own hooks, and the table in which normalisation wraps them.
  struct WrappedHooks {
    explicit WrappedHooks(const Hooks& own);
    Hooks own;
    Hooks wrapped;
  };

  explicit GraphMutatorBase(const WrappedHooks& hooks)
      : MutatorBase(hooks.wrapped), own_(&hooks.own) {}

  // Rewrites every func that the module has now, then brings up to date the
  // calls of any whose signature changed.
  absl::Status Run(Module& module);
  absl::StatusOr<Function> Run(Function function);

  BlockBuilder& builder() { return builder_; }
  // Only during `Run(Module&)`.
  Module& module() { return *module_; }
  // The value that `expr` is bound to, or `expr`.
  Expr Lookup(const Expr& expr) { return builder_.Lookup(expr); }
  // Binds `value` ahead of the current statement, or inside the lazy arm that
  // `MutateChildren` or `MutateSlot` has entered. An ill-typed one fails the
  // run.
  Var Emit(Expr value, std::string name = "t");
  // Fails the run, if it is the first error.
  void Fail(const absl::Status& status) { status_.Update(status); }

 private:
  static void OnStatement(MutatorBase& base, Node& node);
  static void OnDataflow(MutatorBase& base, Node& node);
  static void OnRegion(MutatorBase& base, Node& node);
  static void OnFunction(MutatorBase& base, Node& node);
  static void OnCall(MutatorBase& base, Node& node);

  bool VisitAsPassWould(Node& node);
  void UpdateResult(Function& function) const;
  void UpdateSelf(Function& closure);
  // Says whether a signature changed.
  absl::StatusOr<bool> RunOnEach(Module& module);
  void Rebind(Let& let, const Var& original, bool follows_value);

  const Hooks* own_;
  BlockBuilder builder_;
  Module* module_ = nullptr;
  absl::Status status_;
  // A result type may then only widen, so that one of a recursive function
  // settles.
  bool widens_ = false;
};

template <class Derived>
class GraphMutator : public GraphMutatorBase {
 public:
  GraphMutator() : GraphMutatorBase(FindHooks()) {}

 private:
  static const WrappedHooks& FindHooks() {
    static const WrappedHooks hooks(internal::MutatorHooks<Derived>::Make());
    return hooks;
  }
};

}  // namespace weft

#endif  // WEFT_IR_GRAPH_MUTATOR_H_
