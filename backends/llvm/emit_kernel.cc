#include "backends/llvm/emit_kernel.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "backends/llvm/function_emitter.h"
#include "backends/llvm/lifetimes.h"
#include "backends/llvm/long_loops.h"
#include "backends/llvm/operators.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/match.h"
#include "ir/stack.h"
#include "ir/walk.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

namespace weft::llvm_backend {
namespace {

// In nodes, of which one with many lanes counts several times.
constexpr int64_t kMaxKernelSize = 500'000;

constexpr int64_t kStackBudget = int64_t{128} << 10;
// A called kernel and its parallel loop must fit in what `weft_call_kernel`
// leaves.
constexpr int64_t kCalleeStackBudget = int64_t{16} << 10;

constexpr int64_t kMaxIterations = std::numeric_limits<int64_t>::max();

// LLVM guesses that every loop runs about thirty times. It would then keep the
// constants of a short, deep nest in registers, and spill a tile's sums for
// them.
llvm::MDNode* WeightsOfLoopTest(llvm::Value* condition) {
  const auto* test = llvm::dyn_cast<llvm::ICmpInst>(condition);
  if (test == nullptr || test->getPredicate() != llvm::CmpInst::ICMP_SLT ||
      !llvm::isa<llvm::PHINode>(test->getOperand(0)))
    return nullptr;
  const auto* end = llvm::dyn_cast<llvm::ConstantInt>(test->getOperand(1));
  if (end == nullptr || end->getSExtValue() < 1) return nullptr;
  return llvm::MDBuilder(condition->getContext())
      .createBranchWeights(static_cast<uint32_t>(
                               std::min<int64_t>(end->getSExtValue(), 1 << 12)),
                           1);
}

}  // namespace

std::string SafeName(std::string_view name) {
  std::string safe(name.substr(0, 48));
  for (char& c : safe) {
    if (!absl::ascii_isalnum(c)) c = '_';
  }
  return safe;
}

KernelDirectory::KernelDirectory(const Module& module) {
  int number = 0;
  for (const auto& [name, function] : module.entries()) {
    if (!function.is_kernel()) continue;
    kernels_[name].symbol =
        absl::StrCat("weft_kernel", number++, "_", SafeName(name));
    Walk<Sharing::kDag>(function.body(), [&](const Global& callee) {
      kernels_[callee.name()].is_called_by_kernel = true;
    });
  }
}

absl::Status EmitKernel(const Module::Entry& kernel,
                        const KernelDirectory& directory,
                        const TargetDescription& target, bool strict_fp,
                        llvm::Module& output) {
  const KernelDirectory::Kernel& listed = directory.Get(kernel.name);
  if (target.Has("f16c") || target.Has("aarch64")) ConvertF16InHardware(output);
  KernelState state = {.directory = directory,
                       .kernel = kernel.function,
                       .dots = DotInstructionsOf(target),
                       .strict_fp = strict_fp,
                       .stack_budget = listed.is_called_by_kernel
                                           ? kCalleeStackBudget
                                           : kStackBudget,
                       .long_loops = FindLongLoops(kernel.function)};
  try {
    FunctionEmitter(state, DeclareKernel(output, listed.symbol))
        .EmitKernelBody();
  } catch (const Refusal& refusal) {
    return refusal.status;
  }
  return absl::OkStatus();
}

void FunctionEmitter::EmitKernelBody() {
  const Function& kernel = state_.kernel;
  b_.set_span(kernel.span());
  BindParameters();
  Emit(kernel.body());
  b_.Require(b_.getInt1(IsVoid(kernel.result())),
             "the kernel ended without a result");
  Finish();
}

void FunctionEmitter::Finish() {
  b_.Succeed();
  ReleaseAfterLastUses(b_, buffers_);
  b_.Finish();
}

void FunctionEmitter::Grow(int64_t amount) {
  state_.size += amount;
  if (state_.size <= kMaxKernelSize) return;
  throw Refusal{UnsupportedAt(
      state_.kernel.span(), "the kernel is too large to compile: the limit is ",
      kMaxKernelSize, " operations")};
}

void FunctionEmitter::RefuseKind(const Node& node) const {
  throw Refusal{UnsupportedAt(b_.span(), "the CPU target cannot compile this ",
                              std::string(node.info().name),
                              node.kind() >= Kind::kFirstRegistered
                                  ? ", a registered kind of node"
                                  : ": it was not lowered to a flat CFG")};
}

void FunctionEmitter::Bind(const Var& var, const Emitted& operand) {
  if (llvm::isa<llvm::Instruction>(operand.value) &&
      !operand.value->hasName()) {
    operand.value->setName(SafeName(var.name()));
  }
  bindings_.Bind(var, {.operand = operand});
}

void FunctionEmitter::BindBuffer(const Var& var, Buffer buffer) {
  buffer.data->setName(SafeName(var.name()));
  bindings_.Bind(var, {.buffer = &buffers_.emplace_back(std::move(buffer))});
}

FunctionEmitter::Binding FunctionEmitter::Lookup(const Var& var) {
  if (const Binding* local = bindings_.Find(var)) return *local;
  WEFT_CHECK(parent_ != nullptr, "undefined variable ", var.name());
  Binding binding = WithStack([&] { return parent_->Lookup(var); });
  binding.operand.value = Capture(binding.operand.value);
  binding.operand.stride = Capture(binding.operand.stride);
  if (binding.buffer != nullptr) {
    Buffer& buffer = buffers_.emplace_back(*binding.buffer);
    buffer.data = Capture(buffer.data);
    buffer.condition = Capture(buffer.condition);
    for (llvm::Value*& dim : buffer.dims) dim = Capture(dim);
    buffer.scratch_site = nullptr;
    binding.buffer = &buffer;
  }
  bindings_.Bind(var, binding);
  return binding;
}

const Buffer& FunctionEmitter::BufferOf(const Expr& expr) {
  if (!expr.Is<Var>()) RefuseKind(expr);
  return *Lookup(expr.As<Var>()).buffer;
}

llvm::Value* FunctionEmitter::Capture(llvm::Value* outer) {
  if (outer == nullptr || llvm::isa<llvm::Constant>(outer)) return outer;
  llvm::Value*& inner = captured_[outer];
  if (inner != nullptr) return inner;
  const llvm::IRBuilderBase::InsertPointGuard guard(b_);
  b_.SetInsertPoint(b_.prologue());
  inner = b_.CreateAlignedLoad(
      outer->getType(), b_.ByteOffset(b_.function()->getArg(0), closure_bytes_),
      llvm::Align(sizeof(int64_t)), outer->getName());
  closure_.emplace_back(outer, closure_bytes_);
  closure_bytes_ += llvm::alignTo(b_.function()
                                      ->getDataLayout()
                                      .getTypeAllocSize(outer->getType())
                                      .getFixedValue(),
                                  sizeof(int64_t));
  return inner;
}

void FunctionEmitter::BeginBlock(llvm::BasicBlock* block) {
  b_.SetInsertPoint(block);
  memo_ = {};
}

void FunctionEmitter::BeginUnreachable() {
  BeginBlock(b_.NewBlock("unreachable"));
}

void FunctionEmitter::Emit(const Stmt& stmt) {
  Grow(1);
  const Span outer = b_.span();
  if (stmt.span().known()) b_.set_span(stmt.span());
  WithStack(
      [&] { Dispatch(stmt, [&](const auto& s) -> void { EmitStmt(s); }); });
  b_.set_span(outer);
}

void FunctionEmitter::EmitStmt(const Seq& seq) {
  for (const Stmt& stmt : seq.stmts()) Emit(stmt);
}

void FunctionEmitter::EmitStmt(const Let& let) {
  Bind(let.var(), Emit(let.value()));
}

void FunctionEmitter::EmitStmt(const Evaluate& evaluate) {
  Emit(evaluate.value());
}

void FunctionEmitter::EmitStmt(const Assert& assertion) {
  b_.Require(
      ValueOf(assertion.condition()),
      "assertion failed: " +
          absl::StrReplaceAll(assertion.message().value(), {{"$", "$$"}}));
}

void FunctionEmitter::EmitStmt(const Return& exit) {
  if (exit.value()) {
    llvm::Value* slot = result_slot_;
    WriteSlots(exit.value().type(), ValueOf(exit.value()), slot);
  }
  b_.Succeed();
  BeginUnreachable();
}

void FunctionEmitter::EmitStmt(const Alloc& alloc) {
  Buffer buffer = {.dtype = alloc.buffer().dtype(),
                   .dims = DimsOf(alloc.buffer()),
                   .alias_tag = AliasTag(b_, state_.alias_tags++),
                   .condition = ValueOf(alloc.condition())};
  std::optional<std::string_view> allocator;
  if (alloc.allocator()) allocator = alloc.allocator().value();
  Allocate(b_, buffer, allocator);
  BindBuffer(alloc.buffer(), std::move(buffer));
}

void FunctionEmitter::EmitStmt(const View& view) {
  // Schedules see most buffers whole and flat, which needs no check.
  if (AsInt(view.offset()) == 0 && weft::DimsOf(view.buffer()).size() == 1 &&
      SameDimension(weft::DimsOf(view.buffer())[0],
                    Product(weft::DimsOf(view.source()))) &&
      BufferOf(view.source()).condition == nullptr) {
    BindBuffer(view.buffer(), MakeFlatView(b_, BufferOf(view.source())));
    return;
  }
  llvm::Value* offset = ValueOf(view.offset());
  BindBuffer(view.buffer(), MakeView(b_, BufferOf(view.source()), offset,
                                     DimsOf(view.buffer())));
}

void FunctionEmitter::EmitStmt(const Free& free) {
  Release(b_, BufferOf(free.buffer()));
}

void FunctionEmitter::EmitStmt(const Store& store) {
  Access access = AccessOf(store.buffer(), store.indices());
  llvm::Value* value = ValueOf(store.value());
  access.predicate = ValueOf(store.predicate());
  EmitStore(b_, access, value);
  memo_.until_write.clear();
}

void FunctionEmitter::EmitStmt(const Prefetch& hint) {
  EmitPrefetch(b_, AccessOf(hint.buffer(), hint.indices()));
}

void FunctionEmitter::EmitStmt(const Cfg& graph) {
  llvm::BasicBlock* before = b_.GetInsertBlock();
  for (const BasicBlock& block : graph.blocks()) {
    Target target = {b_.NewBlock(SafeName(block.label().name())), {}};
    b_.SetInsertPoint(target.block);
    for (const Var& param : block.params()) {
      target.params.push_back(b_.CreatePHI(TypeOf(param.type()), 2));
    }
    targets_[block.label()] = std::move(target);
  }
  b_.SetInsertPoint(before);
  b_.CreateBr(targets_[graph.blocks().front().label()].block);

  llvm::BasicBlock* after = b_.NewBlock("after");
  for (const BasicBlock& block : graph.blocks()) {
    const Target& target = targets_[block.label()];
    BeginBlock(target.block);
    for (size_t i = 0; i < target.params.size(); ++i) {
      Bind(block.params()[i], {target.params[i]});
    }
    if (state_.long_loops.contains(block.label())) b_.PollCancellation();
    Emit(block.body());
    llvm::BasicBlock* last = b_.GetInsertBlock();
    if (last->empty() && last->use_empty() &&
        last != targets_[block.label()].block) {
      last->eraseFromParent();
    } else {
      b_.CreateBr(after);
    }
  }
  BeginBlock(after);
}

void FunctionEmitter::EmitStmt(const Jump& jump) {
  LlvmValues args;
  for (const Expr& arg : jump.args()) args.push_back(ValueOf(arg));
  const Target& target = targets_.at(jump.label());
  for (size_t i = 0; i < args.size(); ++i) {
    target.params[i]->addIncoming(args[i], b_.GetInsertBlock());
  }
  b_.CreateBr(target.block);
  BeginUnreachable();
}

// Arguments are evaluated in a block on the edge.
void FunctionEmitter::EmitStmt(const Branch& branch) {
  const auto edge = [&](const Jump& jump) {
    return jump.args().empty() ? targets_.at(jump.label()).block
                               : b_.NewBlock("edge");
  };
  llvm::BasicBlock* if_true = edge(branch.if_true());
  llvm::BasicBlock* if_false = edge(branch.if_false());
  llvm::Value* const condition = ValueOf(branch.condition());
  b_.CreateCondBr(condition, if_true, if_false, WeightsOfLoopTest(condition));
  for (const auto& [jump, block] : {std::pair(&branch.if_true(), if_true),
                                    std::pair(&branch.if_false(), if_false)}) {
    if (jump->args().empty()) continue;
    BeginBlock(block);
    Emit(*jump);
    b_.GetInsertBlock()->eraseFromParent();
  }
  BeginUnreachable();
}

// The body becomes a KernelContext::Task over the numbers of the iterations.
void FunctionEmitter::EmitStmt(const For& loop) {
  if (loop.for_kind() != ForKind::kParallel) RefuseKind(loop);
  llvm::Value* begin = ValueOf(loop.begin());
  llvm::Value* end = ValueOf(loop.end());
  llvm::Value* step = ValueOf(loop.step());
  llvm::Value* zero = b_.getInt64(0);
  llvm::Value* one = b_.getInt64(1);
  b_.Require(b_.CreateICmpSGT(step, zero),
             "a loop's step must be positive, but is $0", {step});
  llvm::Value* count = b_.CreateAdd(
      b_.CreateUDiv(b_.CreateSub(b_.CreateSub(end, begin), one), step), one);
  count = b_.CreateSelect(b_.CreateIsNeg(count), b_.getInt64(kMaxIterations),
                          count);
  count = b_.CreateSelect(b_.CreateICmpSLT(begin, end), count, zero);

  llvm::Function* task = llvm::Function::Create(
      llvm::FunctionType::get(
          b_.getInt32Ty(),
          {b_.getPtrTy(), b_.getPtrTy(), b_.getInt64Ty(), b_.getInt64Ty()},
          false),
      llvm::Function::InternalLinkage, b_.function()->getName() + ".task",
      b_.function()->getParent());
  FunctionEmitter body(state_, task, this);
  body.b_.set_span(b_.span());
  body.EmitTask(loop, begin, step);

  llvm::Value* closure = b_.CallArea(body.closure_bytes_);
  for (const auto& [value, offset] : body.closure_) {
    b_.CreateAlignedStore(value, b_.ByteOffset(closure, offset),
                          llvm::Align(sizeof(int64_t)));
  }
  b_.CallFallible("weft_parallel_for", {count, task, closure});
  memo_.until_write.clear();
}

void FunctionEmitter::EmitTask(const For& loop, llvm::Value* begin,
                               llvm::Value* step) {
  llvm::Argument* first = b_.function()->getArg(2);
  llvm::Argument* limit = b_.function()->getArg(3);
  // Dividing a number that is known not to be negative is cheaper.
  first->addAttr(llvm::Attribute::get(
      b_.getContext(), llvm::Attribute::Range,
      llvm::ConstantRange(llvm::APInt(64, 0),
                          llvm::APInt(64, kMaxIterations))));

  llvm::BasicBlock* before = b_.GetInsertBlock();
  llvm::BasicBlock* head = b_.NewBlock("iteration");
  b_.CreateBr(head);
  BeginBlock(head);
  llvm::PHINode* number = b_.CreatePHI(b_.getInt64Ty(), 2);
  number->addIncoming(first, before);
  llvm::Value* distance = b_.CreateMul(number, Capture(step));
  Bind(loop.var(), {b_.CreateAdd(Capture(begin), distance)});
  if (state_.long_loops.contains(loop.var())) b_.PollCancellation();
  Emit(loop.body());

  llvm::Value* next = b_.CreateNSWAdd(number, b_.getInt64(1));
  number->addIncoming(next, b_.GetInsertBlock());
  llvm::BasicBlock* done = b_.NewBlock("done");
  b_.CreateCondBr(b_.CreateICmpSLT(next, limit), head, done);
  BeginBlock(done);
  Finish();
}

}  // namespace weft::llvm_backend
