// Statements, structured and in graphs of blocks.

#include <utility>

#include "absl/strings/str_cat.h"
#include "interp/activation.h"
#include "interp/fault.h"
#include "interp/observed.h"
#include "ir/kernel_ops.h"
#include "ir/match.h"
#include "ir/stack.h"

namespace weft::interp {

Activation::Flow Activation::Execute(const Stmt& stmt) {
  return WithStack([&] {
    return AtSpan(stmt.span(), [&] {
      Step();
      return ExecuteByKind(stmt);
    });
  });
}

Activation::Flow Activation::ExecuteRegion(const Stmt& stmt) {
  const Frame::Region region(frame_);
  return Execute(stmt);
}

Activation::Flow Activation::ExecuteByKind(const Stmt& stmt) {
  Flow flow = Flow::kNext;
  Match(
      stmt,
      [&](const Seq& seq) {
        for (const Stmt& item : seq.stmts()) {
          flow = Execute(item);
          if (flow != Flow::kNext) break;
        }
      },
      [&](const Scope& scope) { flow = ExecuteRegion(scope.body()); },
      [&](const Let& let) {
        Datum value = Evaluate(let.value());
        if (run_.options.on_trace)
          Trace(let.span(), let.var().name(), value, let.value().type());
        frame_.Bind(let.var(), std::move(value));
      },
      [&](const MatchCast& cast) { ExecuteMatchCast(cast); },
      [&](const Dataflow& block) { Execute(block.body()); },
      [&](const weft::Evaluate& node) { Evaluate(node.value()); },
      [&](const Assert& node) {
        if (!EvaluateCondition(node.condition())) {
          Fail(node.span(), "assertion failed: ", node.message().value());
        }
      },
      [&](const Return& node) {
        returned_ = node.value() ? Evaluate(node.value()) : MakeTuple({});
        if (HasUnwrittenLane(returned_)) {
          Fail(node.span(), "the result is unwritten");
        }
        flow = Flow::kReturn;
      },
      [&](const If& node) {
        const bool holds = EvaluateCondition(node.condition());
        const Observed arm = Observed::Arm(run_.observer, node, holds);
        flow = ExecuteRegion(holds ? node.then_body() : node.else_body());
      },
      [&](const For& loop) { flow = ExecuteFor(loop); },
      [&](const While& loop) { flow = ExecuteWhile(loop); },
      [&](const Annotate& node) { flow = ExecuteRegion(node.body()); },
      [&](const Alloc& alloc) { ExecuteAlloc(alloc); },
      [&](const Realize& realize) { ExecuteRealize(realize); },
      [&](const View& view) { ExecuteView(view); },
      [&](const Free& node) { BufferOf(node.buffer()).Free(); },
      [&](const Store& store) {
        store.value().lanes() == 1 ? StoreOne(store) : StoreLanes(store);
      },
      [&](const Prefetch& hint) { EvaluateAll(hint.indices()); },
      [&](const Cfg& cfg) { flow = ExecuteCfg(cfg); },
      [&](const Jump& jump) {
        jump_args_ = EvaluateAll(jump.args());
        jump_label_ = &jump.label();
        flow = Flow::kJump;
      },
      [&](const Branch& branch) {
        flow =
            Execute(EvaluateCondition(branch.condition()) ? branch.if_true()
                                                          : branch.if_false());
      },
      [](const Stmt& other) {
        throw Fault{UnsupportedAt(other.span(), "the interpreter cannot run a ",
                                  other.info().name, " statement")};
      });
  return flow;
}

Activation::Flow Activation::ExecuteFor(const For& loop) {
  const int64_t begin = EvaluateIndex(loop.begin());
  const int64_t end = EvaluateIndex(loop.end());
  const int64_t step = EvaluateIndex(loop.step());
  if (step <= 0) {
    Fail(loop.span(), "a loop's step must be positive, but is ", step);
  }
  if (run_.independence.IsInsideItemsOf(loop)) {
    Fail(loop.span(), "the barrier after the loop over `", loop.var().name(),
         "` is divergent: a single work-item reaches it");
  }
  const Frame::Region region(frame_);
  if (loop.is_independent()) run_.independence.EnterLoop(loop);
  Flow flow = Flow::kNext;
  const Iterations iterations(begin, end, step);
  Observed observed = Observed::Loop(run_.observer, loop, iterations.count);
  while (flow == Flow::kNext) {
    const uint64_t number = observed.NextIteration();
    if (number == iterations.count) break;
    const int64_t i = iterations[number];
    if (loop.is_independent()) run_.independence.StartIteration();
    BindIndex(loop.var(), i);
    flow = Within(
        [&] { return absl::StrCat("with ", loop.var().name(), " = ", i); },
        [&] { return ExecuteRegion(loop.body()); });
  }
  if (loop.is_independent()) run_.independence.LeaveLoop();
  return flow;
}

Activation::Flow Activation::ExecuteWhile(const While& loop) {
  const Frame::Region region(frame_);
  if (loop.var()) frame_.Bind(loop.var(), Evaluate(loop.init()));
  Observed observed = Observed::Loop(run_.observer, loop, UINT64_MAX);
  while (EvaluateCondition(loop.condition())) {
    observed.NextIteration();
    if (ExecuteRegion(loop.body()) == Flow::kReturn) return Flow::kReturn;
    if (loop.var()) frame_.Bind(loop.var(), Evaluate(loop.next()));
  }
  return Flow::kNext;
}

Activation::Flow Activation::ExecuteCfg(const Cfg& cfg) {
  absl::flat_hash_map<const void*, const BasicBlock*> blocks;
  for (const BasicBlock& block : cfg.blocks()) {
    blocks[block.label().address()] = &block;
  }
  const Frame::Region region(frame_);
  const BasicBlock* block = &cfg.blocks().front();
  while (true) {
    const Flow flow = Execute(block->body());
    if (flow != Flow::kJump) return flow;
    block = blocks.at(jump_label_->address());
    for (size_t i = 0; i < jump_args_.size(); ++i) {
      frame_.Bind(block->params()[i], std::move(jump_args_[i]));
    }
  }
}

void Activation::ExecuteAlloc(const Alloc& alloc) {
  const Var& var = alloc.buffer();
  const bool exists =
      !alloc.condition() || EvaluateCondition(alloc.condition());
  std::vector<int64_t> shape = EvaluateIndices(DimsOf(var));
  // In a graph of blocks, the buffer of the last visit is still there.
  if (frame_.Find(var) != nullptr) BufferOf(var).Free();
  absl::StatusOr<Buffer> buffer;
  if (!exists) {
    buffer = Buffer::Absent(var.dtype(), std::move(shape));
  } else if (alloc.allocator() && alloc.allocator().value() != kFastMemory) {
    buffer = Buffer::AllocateWith(
        ValueOrFail(FindAllocator(alloc.allocator().value()), alloc.span()),
        var.dtype(), shape);
  } else {
    buffer = Buffer::Allocate(var.dtype(), shape);
  }
  frame_.Bind(var, MakeBuffer(ValueOrFail(std::move(buffer), alloc.span())));
}

void Activation::ExecuteRealize(const Realize& realize) {
  const Var& var = realize.buffer();
  std::vector<int64_t> origins = EvaluateIndices(realize.origins());
  Buffer buffer =
      ValueOrFail(Buffer::Allocate(var.dtype(), EvaluateIndices(DimsOf(var))),
                  realize.span());
  buffer.set_origins(std::move(origins));
  frame_.Bind(var, MakeBuffer(std::move(buffer)));
}

void Activation::ExecuteView(const View& view) {
  const int64_t offset = EvaluateIndex(view.offset());
  std::vector<int64_t> shape = EvaluateIndices(DimsOf(view.buffer()));
  frame_.Bind(view.buffer(),
              MakeBuffer(ValueOrFail(
                  BufferOf(view.source()).View(offset, std::move(shape)),
                  view.span())));
}

}  // namespace weft::interp
