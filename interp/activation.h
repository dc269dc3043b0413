// The tree walk. An activation evaluates the code of one call of one function;
// the source files beside this header each hold one group of its methods.

#ifndef WEFT_INTERP_ACTIVATION_H_
#define WEFT_INTERP_ACTIVATION_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "interp/blocked_sum.h"
#include "interp/copies_in_flight.h"
#include "interp/datum.h"
#include "interp/frame.h"
#include "interp/independence.h"
#include "interp/observer.h"
#include "interp/options.h"
#include "ir/module.h"
#include "ir/nodes.h"
#include "ir/op.h"

namespace weft::interp {

// The most calls that may be under way, the entry's included.
inline constexpr int kMaxCallDepth = 20'000;

// What the activations of one run share.
struct Run {
  const Module& module;
  const InterpreterOptions& options;
  int64_t steps_left;
  Observer* observer = nullptr;
  IndependenceChecker independence = {};
  CopiesInFlight copies = {};
  // The free variables of each closure met so far.
  absl::flat_hash_map<Function, std::vector<Var>> captures = {};
};

class Activation {
 public:
  // Calls `callee` as a func would, from outside the program.
  static Datum CallEntry(Run& run, const CallableRef& callee,
                         std::vector<Datum> args);

 private:
  // Where control goes after a statement.
  enum class Flow : uint8_t { kNext, kJump, kReturn };
  // Whether a load fails on an unwritten element, or carries it along.
  enum class Reading : uint8_t { kStrict, kCopy };
  using Subscripts = absl::InlinedVector<Lane, 6>;

  Activation(Run& run, int depth, Level level = Level::kGraph)
      : run_(run), depth_(depth), level_(level) {}

  // expressions.cc: expressions of any type.
  Datum Evaluate(const Expr& expr);
  Datum EvaluateByKind(const Expr& expr);
  std::vector<Datum> EvaluateAll(List<Expr> exprs);
  Datum EvaluateSelect(const Select& select);
  Datum EvaluateReduce(const Reduce& reduce);
  // `blocks` is null unless it is a long sum.
  void Fold(const Reduce& reduce, List<Axis> axes, Datum& total,
            BlockedSum* blocks);
  Datum Combine(const Combiner& combiner, Datum total, Datum next);
  Datum MakeClosure(const Function& function);

  // arithmetic.cc: scalars and vectors.
  Lane EvaluateScalar(const Expr& expr);
  Lane EvaluateScalarByKind(const Expr& expr);
  // A scalar gives one lane.
  Lanes EvaluateLanes(const Expr& expr);
  Lanes EvaluateLanesByKind(const Expr& expr);
  // These fail on an unwritten value.
  bool EvaluateCondition(const Expr& expr);
  int64_t EvaluateIndex(const Expr& expr);
  std::vector<int64_t> EvaluateIndices(List<Expr> exprs);
  // Which of `lanes` lanes are on. `predicate` may be null.
  std::vector<bool> EvaluateMask(const Expr& predicate, int lanes);

  // accesses.cc: loads and stores.
  Lane LoadOne(const Load& load, Reading reading);
  Lanes LoadLanes(const Load& load, Reading reading);
  void StoreOne(const Store& store);
  void StoreLanes(const Store& store);
  Lanes EvaluateChecked(const Checked& checked);
  // The value to store, which is a copy if it is directly a load.
  Lane EvaluateStored(const Expr& value);
  Subscripts EvaluateSubscripts(List<Expr> indices);
  std::vector<Subscripts> EvaluateLaneSubscripts(List<Expr> indices, int lanes);
  Lane Read(const Load& load, const Buffer& buffer,
            const Subscripts& subscripts, Reading reading, int lane = 0);
  void Write(const Store& store, const Subscripts& subscripts, Lane value,
             int lane = 0);
  const Buffer& BufferOf(const Var& var) const {
    return *std::get<BufferRef>(frame_.Get(var));
  }

  // statements.cc.
  Flow Execute(const Stmt& stmt);
  Flow ExecuteRegion(const Stmt& stmt);
  Flow ExecuteByKind(const Stmt& stmt);
  Flow ExecuteFor(const For& loop);
  Flow ExecuteWhile(const While& loop);
  Flow ExecuteCfg(const Cfg& cfg);
  void ExecuteAlloc(const Alloc& alloc);
  void ExecuteRealize(const Realize& realize);
  void ExecuteView(const View& view);
  void BindIndex(const Var& var, int64_t value) {
    frame_.Bind(var, ScalarDatum{DType::kIndex, {{.i = value}}});
  }

  // dynamic_types.cc: types at run time.
  void ExecuteMatchCast(const MatchCast& cast);
  void BindParameters(const Callable& callee, List<Datum> args, Span span);
  // Binds each variable that is a whole dimension of `type` and has no value
  // yet. Returns false if `value` has not the form of `type`.
  bool BindSymbols(const Type& type, const Datum& value);
  bool Conforms(const Datum& value, const Type& type);
  bool DimsConform(List<int64_t> actual, List<Expr> dims);
  // `type`, with numbers for the symbols that have values.
  Type Concrete(const Type& type);
  // Such as "f32[n, 4] with n = 3".
  std::string DescribeExpected(const Type& type) const;

  // calls.cc.
  Datum EvaluateCall(const Call& call);
  // A call as a kernel makes it, which changes `mut` arguments in place.
  Datum Invoke(const CallableRef& callee, List<Datum> args, Span span);
  // A call as a func makes it: `mut` arguments are copied, unless they are
  // fresh destinations, and join the result.
  Datum InvokeOnValues(const CallableRef& callee, std::vector<Datum> args,
                       absl::FunctionRef<bool(size_t)> is_destination,
                       Span span);
  Datum Delegate(const Callable& kernel, List<Datum> args, Span span);
  void BindCaptures(const CallableRef& callee);
  Datum RunExtern(const Extern& function, List<Datum> args);

  // watching.cc.
  void Step() {
    if (--run_.steps_left < 0) FailOutOfSteps();
    const Cancellation* const cancellation = run_.options.cancellation;
    if (cancellation != nullptr && cancellation->is_requested())
      FailCancelled();
  }
  [[noreturn]] static void FailCancelled();
  [[noreturn]] void FailOutOfSteps() const;
  void Trace(Span span, std::string_view target, const Datum& value,
             const Type& type) const;
  void ObserveOperator(const Expr& expr) const;
  static void RefuseNan(const Expr& expr, Lane lane);

  // kernel_ops.cc.
  Datum EvaluateKernelOp(const Call& original);

  // ops.cc.
  Datum EvaluateOp(const Call& call);
  Datum EvaluateByKernel(const Call& call);
  Datum EvaluateIntrinsic(const Call& call);
  Datum EvaluateElements(const OpCall& call, const TensorType& type);
  Datum EvaluateComposition(const OpCall& call);
  // A fresh variable that holds the value of `expr`.
  Var Hold(const Expr& expr);

  Run& run_;
  Frame frame_;
  // The number of calls under way, this one included.
  int depth_;
  Level level_;
  // What a statement that gave kJump or kReturn leaves behind.
  const Var* jump_label_ = nullptr;
  std::vector<Datum> jump_args_;
  Datum returned_;
};

}  // namespace weft::interp

#endif  // WEFT_INTERP_ACTIVATION_H_
