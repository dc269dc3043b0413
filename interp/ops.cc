// Tensor ops, each run from its one definition.

#include <utility>

#include "absl/strings/str_cat.h"
#include "interp/activation.h"
#include "interp/fault.h"
#include "ir/block_builder.h"
#include "ir/kernel_ops.h"
#include "ir/op.h"
#include "ir/text/op_kernel.h"
#include "ir/type_lattice.h"

namespace weft::interp {
namespace {

// Whether a type rule may have looked at the operand itself, beyond its type.
bool IsStatic(const Expr& operand) {
  return operand.Is<TypeValue>() || operand.Is<IntConst>() ||
         operand.Is<FloatConst>() || operand.Is<String>() ||
         IsDimension(operand);
}

// Steps to the next point of `shape` in row-major order.
void Advance(std::vector<int64_t>& point, List<int64_t> shape) {
  for (size_t axis = point.size(); axis-- > 0;) {
    if (++point[axis] < shape[axis]) return;
    point[axis] = 0;
  }
}

}  // namespace

Datum Activation::EvaluateOp(const Call& call) {
  const OpDefinition& op = *call.op();
  if (IsKernelOp(op)) return EvaluateKernelOp(call);
  if (op.pattern == OpPattern::kIntrinsic) return EvaluateIntrinsic(call);
  if (op.kernel) return EvaluateByKernel(call);

  // The region ends first, while the variables that it holds still live.
  std::vector<Expr> operands;
  const Frame::Region region(frame_);
  for (const Expr& arg : call.args()) {
    operands.push_back(arg.Is<Var>() || IsStatic(arg) ? arg : Hold(arg));
  }
  const OpCall bound(op, operands, call.attributes(), call.span());
  for (const Assert& check : PreconditionsOf(bound)) Execute(check);
  return op.compose ? EvaluateComposition(bound)
                    : EvaluateElements(bound, call.type().As<TensorType>());
}

Var Activation::Hold(const Expr& expr) {
  Var var("operand", expr.type());
  frame_.Bind(var, Evaluate(expr));
  return var;
}

Datum Activation::EvaluateElements(const OpCall& call, const TensorType& type) {
  const Buffer result = ValueOrFail(
      Buffer::Allocate(type.dtype(), EvaluateIndices(type.dims())), Span());
  std::vector<Expr> indices;
  for (size_t axis = 0; axis < type.rank(); ++axis) {
    indices.push_back(IndexVar("i"));
  }
  const Expr element = call.op().element(
      call, indices,
      [&](size_t arg, List<Expr> at) { return Load(call.args()[arg], at); });
  const Frame::Region region(frame_);
  std::vector<int64_t> point(type.rank(), 0);
  for (int64_t position = 0; position < result.size(); ++position) {
    for (size_t axis = 0; axis < point.size(); ++axis) {
      BindIndex(indices[axis].As<Var>(), point[axis]);
    }
    Step();
    const auto where = [&] {
      return absl::StrCat("in element ", FormatPosition(result, position),
                          " of the op ", call.op().name);
    };
    result.Set(position,
               Within(where, [&] { return EvaluateStored(element); }));
    Advance(point, result.shape());
  }
  return MakeBuffer(result);
}

Datum Activation::EvaluateComposition(const OpCall& call) {
  // Normal form binds a shared call once.
  BlockBuilder builder;
  const Expr result =
      ValueOrFail(builder.Atomize(call.op().compose(call)), call.span());
  return Evaluate(Block(builder.Close(), result));
}

Datum Activation::EvaluateByKernel(const Call& call) {
  std::vector<Datum> args;
  for (const Expr& arg : call.args()) {
    if (arg.type().Is<TensorType>()) args.push_back(Evaluate(arg));
  }
  const bool updates = call.op()->updates;
  args.push_back(MakeBuffer(ValueOrFail(
      updates ? std::get<BufferRef>(args[0])->Copy()
              : Buffer::Allocate(call.dtype(), EvaluateIndices(DimsOf(call))),
      Span())));
  if (updates) args.erase(args.begin());
  const auto kernel = std::make_shared<Callable>();
  kernel->code = KernelOf(call);
  kernel->name = absl::StrCat("the op ", call.op()->name);
  Invoke(kernel, args, Span());
  return args.back();
}

Datum Activation::EvaluateIntrinsic(const Call& call) {
  const std::string_view name = call.op()->name;
  const List<Expr> args = call.args();
  if (name == "shape_of") {
    return ShapeValue{std::get<BufferRef>(Evaluate(args[0]))->shape()};
  }
  if (name == "empty") {
    return MakeBuffer(ValueOrFail(
        Buffer::Allocate(call.dtype(), EvaluateIndices(DimsOf(call))), Span()));
  }
  if (name == "place") {
    const auto storage = std::get<BufferRef>(Evaluate(args[0]));
    const int64_t offset = EvaluateIndex(args[1]);
    return MakeBuffer(ValueOrFail(
        storage->Place(offset, call.dtype(), EvaluateIndices(DimsOf(call))),
        Span()));
  }
  if (name == "alias") {
    const auto source = std::get<BufferRef>(Evaluate(args[0]));
    const int64_t offset = EvaluateIndex(args[1]);
    const auto dims = EvaluateIndices(DimsOf(call));
    return MakeBuffer(
        ValueOrFail(source->View(offset, {dims.begin(), dims.end()}), Span()));
  }
  if (name == "loop") {
    const auto body = std::get<CallableRef>(Evaluate(args[0]));
    Datum carried = MakeTuple(EvaluateAll(args.subspan(1)));
    while (true) {
      const List<Datum> items = std::get<TupleRef>(carried)->items();
      if (std::get<ScalarDatum>(items[0]).lane.value.i == 0) return carried;
      Step();
      carried = Invoke(body, items.subspan(1), call.span());
    }
  }
  throw Fault{
      UnsupportedAt(call.span(), "the interpreter cannot run the op ", name)};
}

}  // namespace weft::interp
