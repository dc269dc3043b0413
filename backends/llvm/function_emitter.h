// The translator of one LLVM function: a kernel, or the body of a parallel
// loop. Its statements are in emit_kernel.cc, its expressions in emit_exprs.cc,
// and its calling conventions in emit_calls.cc.

#ifndef WEFT_BACKENDS_LLVM_FUNCTION_EMITTER_H_
#define WEFT_BACKENDS_LLVM_FUNCTION_EMITTER_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "backends/llvm/buffers.h"
#include "backends/llvm/emit_kernel.h"
#include "backends/llvm/function_builder.h"
#include "ir/functors/scoped_map.h"
#include "ir/nodes.h"
#include "target/instructions.h"

namespace weft::llvm_backend {

// What the functions of one kernel share.
struct KernelState {
  const KernelDirectory& directory;
  const Function& kernel;
  std::vector<DotInstruction> dots;
  bool strict_fp;
  // The most that each function's buffers may take on the stack.
  int64_t stack_budget;
  absl::flat_hash_set<Var> long_loops;
  int64_t size = 0;
  int alias_tags = 0;
};

// Thrown for a kernel that cannot be compiled, and caught by EmitKernel.
struct Refusal {
  absl::Status status;
};

// A short form of a user's name, in letters, digits and underscores.
std::string SafeName(std::string_view name);
llvm::Function* DeclareKernel(llvm::Module& module, const std::string& symbol);

class FunctionEmitter {
 public:
  // `parent` emits the function that a parallel loop stands in.
  FunctionEmitter(KernelState& state, llvm::Function* function,
                  FunctionEmitter* parent = nullptr)
      : state_(state), parent_(parent), b_(function, state.stack_budget) {}

  void EmitKernelBody();

 private:
  // A variable's value, or its buffer.
  struct Binding {
    Emitted operand = {};
    const Buffer* buffer = nullptr;
  };
  // The shared expressions that the current block has evaluated.
  struct Memo {
    absl::flat_hash_map<const void*, Emitted> pure;
    absl::flat_hash_map<const void*, Emitted> until_write;
  };
  struct Target {
    llvm::BasicBlock* block = nullptr;
    std::vector<llvm::PHINode*> params;
  };

  // Statements. After each, the builder is in a block that has no terminator.
  void Emit(const Stmt& stmt);
  void EmitStmt(const Stmt& stmt) { RefuseKind(stmt); }
  void EmitStmt(const Seq& seq);
  void EmitStmt(const Let& let);
  void EmitStmt(const Evaluate& evaluate);
  void EmitStmt(const Assert& assertion);
  void EmitStmt(const Return& exit);
  void EmitStmt(const Alloc& alloc);
  void EmitStmt(const View& view);
  void EmitStmt(const Free& free);
  void EmitStmt(const Store& store);
  void EmitStmt(const Prefetch& hint);
  void EmitStmt(const Cfg& graph);
  void EmitStmt(const Jump& jump);
  void EmitStmt(const Branch& branch);
  void EmitStmt(const For& loop);
  void EmitTask(const For& loop, llvm::Value* begin, llvm::Value* step);
  void BeginBlock(llvm::BasicBlock* block);
  // Moves past a terminator, to a block that nothing reaches.
  void BeginUnreachable();
  // Ends the function, with success if control gets this far.
  void Finish();

  // Expressions.
  Emitted Emit(const Expr& expr);
  llvm::Value* ValueOf(const Expr& expr);  // Null for null.
  LlvmValues DimsOf(const Var& buffer);
  Access AccessOf(const Expr& buffer, List<Expr> indices);
  llvm::Type* TypeOf(const Type& type);
  // Null unless `sum` adds the meaning of one of the target's dot instructions.
  llvm::Value* EmitDot(const Add& sum);
  // One load of all the elements that follow `first`, as a vector of `dtype`.
  llvm::Value* EmitDotOperand(const DotOperand& operand, DType dtype,
                              const DotInstruction& dot);
  Emitted EmitExpr(const Expr& expr) { RefuseKind(expr); }
  Emitted EmitExpr(const Var& var);
  Emitted EmitExpr(const IntConst& constant);
  Emitted EmitExpr(const FloatConst& constant);
  Emitted EmitExpr(const Unary& unary);
  Emitted EmitExpr(const Binary& binary);
  Emitted EmitExpr(const Compare& compare);
  Emitted EmitExpr(const Logical& logical);
  Emitted EmitExpr(const Cast& cast);
  Emitted EmitExpr(const Select& select);
  Emitted EmitExpr(const Load& load);
  Emitted EmitExpr(const Checked& checked);
  Emitted EmitExpr(const Ramp& ramp);
  Emitted EmitExpr(const Broadcast& broadcast);
  Emitted EmitExpr(const Shuffle& shuffle);
  Emitted EmitExpr(const Tuple& tuple);
  Emitted EmitExpr(const TupleItem& item);
  Emitted EmitExpr(const Call& call);

  // Calls. `ReadSlots` and `WriteSlots` advance `slot` past the value.
  void BindParameters();
  llvm::Value* ReadSlots(const Type& type, llvm::Value*& slot);
  void WriteSlots(const Type& type, llvm::Value* value, llvm::Value*& slot);
  int64_t SlotCount(const Type& type);
  LlvmValues CheckArguments(const std::string& name,
                            const FunctionType& signature, List<Binding> args);
  void CheckOverlaps(const std::string& name, List<Var> params,
                     List<Binding> args);
  llvm::Value* CallKernel(const Global& callee, List<Binding> args);
  llvm::Value* CallExtern(const Extern& callee, const Call& call,
                          List<Binding> args);

  // Variables.
  void Bind(const Var& var, const Emitted& operand);
  void BindBuffer(const Var& var, Buffer buffer);
  Binding Lookup(const Var& var);
  const Buffer& BufferOf(const Expr& expr);
  // A value of the parent function, read from the closure. It may be null.
  llvm::Value* Capture(llvm::Value* outer);

  // Adds to the kernel's size, which has a limit.
  void Grow(int64_t amount);
  [[noreturn]] void RefuseKind(const Node& node) const;

  KernelState& state_;
  FunctionEmitter* parent_;
  FunctionBuilder b_;
  ScopedMap<Binding> bindings_;
  std::deque<Buffer> buffers_;
  absl::flat_hash_map<Var, Target> targets_;
  Memo memo_;
  // Counts that tell what evaluating an expression involved.
  int64_t reads_ = 0;
  int64_t calls_ = 0;
  llvm::Value* result_slot_ = nullptr;
  // The parent's values that this function reads, with their byte offsets.
  std::vector<std::pair<llvm::Value*, int64_t>> closure_;
  int64_t closure_bytes_ = 0;
  absl::flat_hash_map<llvm::Value*, llvm::Value*> captured_;
};

}  // namespace weft::llvm_backend

#endif  // WEFT_BACKENDS_LLVM_FUNCTION_EMITTER_H_
