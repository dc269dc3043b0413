// Vector transfers and DMA, each run from its expansion.

#include "ir/kernel_ops.h"

#include <vector>

#include "interp/activation.h"
#include "interp/fault.h"
#include "ir/arithmetic.h"

namespace weft::interp {

Datum Activation::EvaluateKernelOp(const Call& original) {
  if (IsThreadCount(original)) return Evaluate(Index(1));
  // These outlive the region, which is keyed by their variables.
  std::vector<Expr> args;
  Node transfer;
  ExpandedDma dma;
  const Frame::Region region(frame_);
  for (const Expr& arg : original.args()) {
    args.push_back(arg);
    if (!arg.type().Is<TensorType>()) continue;
    Buffer from_zero = BufferOf(arg.As<Var>());
    from_zero.set_origins({});
    args.back() = arg.As<Var>().Fresh();
    frame_.Bind(args.back().As<Var>(), MakeBuffer(std::move(from_zero)));
  }
  const Call call = WithSpan(
      Call(original.type(), original.callee(), args, original.attributes()),
      original.span());
  if (IsTransfer(call)) {
    transfer =
        ExpandTransfer(call, [](const Expr&, const Expr&) { return false; });
    if (transfer.Is<Expr>()) return Evaluate(transfer.As<Expr>());
    Execute(transfer.As<Stmt>());
    return MakeTuple({});
  }
  dma = ExpandDma(call);
  Execute(dma.operands);
  Execute(dma.signal);
  const void* const tag =
      BufferOf(dma.signal.buffer())
          .IdentityOf(EvaluateIndex(dma.signal.indices()[0]));
  if (dma.copy) {
    run_.copies.Start(tag, call.span(), [&] { Execute(dma.copy); });
  } else if (!run_.copies.Wait(tag)) {
    Fail(call.span(), "no copy was started with this tag");
  }
  return MakeTuple({});
}

}  // namespace weft::interp
