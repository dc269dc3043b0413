#include "ir/kernel_ops.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "ir/arithmetic.h"
#include "ir/op.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr std::string_view kTransferRead = "transfer_read";
constexpr std::string_view kTransferWrite = "transfer_write";
constexpr std::string_view kDmaStart = "dma_start";
constexpr std::string_view kDmaWait = "dma_wait";
constexpr std::string_view kThreadCount = "thread_count";

// The positions of operands.
constexpr size_t kBuffer = 0;
constexpr size_t kValue = 1;
constexpr size_t kMask = 2;
constexpr size_t kCorner = 3;
constexpr size_t kTags = 0;
constexpr size_t kTo = 2;
constexpr size_t kFrom = 4;
constexpr size_t kCounts = 6;

template <class... Pieces>
absl::Status Require(bool holds, const Pieces&... pieces) {
  return holds ? absl::OkStatus()
               : absl::InvalidArgumentError(absl::StrCat(pieces...));
}

bool AllIndices(List<Expr> exprs) {
  return std::ranges::all_of(
      exprs, [](const Expr& e) { return e.type().IsScalar(DType::kIndex); });
}

bool IsMutableBuffer(const Expr& expr) {
  return expr.Is<Var>() && expr.As<Var>().is_mutable();
}

absl::StatusOr<int> CountLanes(List<int64_t> shape) {
  int64_t lanes = 1;
  for (const int64_t extent : shape) {
    lanes *= std::clamp<int64_t>(extent, 0, kMaxLanes + 1);
    if (lanes > kMaxLanes) break;
  }
  WEFT_RETURN_IF_ERROR(Require(lanes >= 2 && lanes <= kMaxLanes,
                               "a transfer has from 2 to ", kMaxLanes,
                               " lanes"));
  return static_cast<int>(lanes);
}

absl::StatusOr<Type> InferTransfer(const OpCall& call) {
  const bool writes = call.op().name == kTransferWrite;
  const List<Expr> args = call.args();
  const std::vector<int64_t> shape = call.Ints("shape");
  const std::vector<int64_t> permutation = call.Ints("permutation");
  const auto rank = std::ssize(call.dims(kBuffer));
  WEFT_ASSIGN_OR_RETURN(const int lanes, CountLanes(shape));
  const ScalarType vector(call.dtype(kBuffer), lanes);
  WEFT_RETURN_IF_ERROR(Require(std::ssize(args.subspan(kCorner)) == rank &&
                                   AllIndices(args.subspan(kCorner)),
                               "the corner needs one index for each of the ",
                               rank, " dimensions"));
  WEFT_RETURN_IF_ERROR(Require(
      permutation.size() == shape.size() &&
          std::ranges::all_of(permutation,
                              [&](int64_t axis) {
                                return axis == -1
                                           ? !writes
                                           : axis >= 0 && axis < rank &&
                                                 std::ranges::count(permutation,
                                                                    axis) == 1;
                              }),
      "the permutation needs a different axis for each dimension of the shape",
      writes ? "" : ", or -1"));
  WEFT_RETURN_IF_ERROR(
      Require(args[kMask].type() == BoolType() ||
                  args[kMask].type() == ScalarType(DType::kBool, lanes),
              "the mask must be a bool, or ", lanes, " of them"));
  WEFT_RETURN_IF_ERROR(Require(
      args[kValue].type() == ScalarType(vector.dtype(), writes ? lanes : 1),
      writes ? "the value must be " : "the padding must be ",
      DTypeName(vector.dtype()), writes ? absl::StrCat("x", lanes) : ""));
  if (!writes) return vector;
  WEFT_RETURN_IF_ERROR(
      Require(IsMutableBuffer(args[kBuffer]), "the buffer must be mutable"));
  return VoidType();
}

absl::StatusOr<Type> InferDma(const OpCall& call) {
  const List<Expr> args = call.args();
  WEFT_RETURN_IF_ERROR(Require(
      IsMutableBuffer(args[kTags]) && call.dtype(kTags) == DType::kI32 &&
          call.dims(kTags).size() == 1 && AllIndices({args[kTags + 1]}),
      "a tag is a mutable i32 buffer of rank 1, and an index into it"));
  if (call.op().name == kDmaWait) return VoidType();
  WEFT_RETURN_IF_ERROR(Require(
      IsMutableBuffer(args[kTo]) && call.dtype(kTo) == call.dtype(kFrom),
      "the destination must be mutable, and have the source's dtype"));
  const List<Expr> counts = args.subspan(kCounts);
  WEFT_RETURN_IF_ERROR(Require(
      AllIndices(counts) && AllIndices({args[kTo + 1], args[kFrom + 1]}) &&
          counts.size() % 3 == 1 && counts.size() < 3 * kMaxRank,
      "expected indices for the offsets, then a count and two strides for each "
      "outer dimension, and then a count"));
  return VoidType();
}

OpDefinition Transfer(std::string_view name, std::string_view summary,
                      std::string_view value) {
  return {.name = name,
          .summary = summary,
          .pattern = OpPattern::kIntrinsic,
          .operands = {{"buffer"},
                       {value, OperandKind::kAny},
                       {"mask", OperandKind::kAny},
                       {"corner", OperandKind::kScalar, Arity::kMany}},
          .attributes = {{"shape", AttributeKind::kInts},
                         {"permutation", AttributeKind::kInts}},
          .infer = InferTransfer};
}

const bool kRegistered = RegisterOps({
    Transfer(kTransferRead, "In a kernel, a vector from a box of a buffer.",
             "padding"),
    Transfer(kTransferWrite,
             "In a kernel, stores a vector to a box of a buffer.", "value"),
    {.name = kDmaStart,
     .summary = "In a kernel, starts a strided copy.",
     .pattern = OpPattern::kIntrinsic,
     .operands = {{"tags"},
                  {"tag", OperandKind::kScalar},
                  {"to"},
                  {"to_offset", OperandKind::kScalar},
                  {"from"},
                  {"from_offset", OperandKind::kScalar},
                  {"counts", OperandKind::kScalar, Arity::kMany}},
     .infer = InferDma},
    {.name = kDmaWait,
     .summary =
         "In a kernel, waits for the copies that were started with a tag.",
     .pattern = OpPattern::kIntrinsic,
     .operands = {{"tags"}, {"tag", OperandKind::kScalar}},
     .infer = InferDma},
    {.name = kThreadCount,
     .summary = "In a kernel, how many threads would share a parallel loop.",
     .pattern = OpPattern::kIntrinsic,
     .infer = [](const OpCall& /*call*/) { return IndexType(); }},
});

Call Make(std::string_view name, List<Expr> args,
          const Attributes& attributes = Attributes()) {
  const OpDefinition& op = *FindOp(name);
  const absl::StatusOr<Type> type = op.infer(OpCall(op, args, attributes));
  WEFT_CHECK(type.ok(), type.status().message());
  return {*type, Op(op), args, attributes};
}

Call MakeTransfer(std::string_view name, const Var& buffer, List<Expr> corner,
                  const Expr& value, const Expr& mask,
                  const TransferLayout& layout) {
  std::vector<Expr> args = {buffer, value, mask ? mask : Expr(Bool(true))};
  args.insert(args.end(), corner.begin(), corner.end());
  return Make(
      name, args,
      Attributes({Attribute("shape", Shape::Of(layout.shape)),
                  Attribute("permutation", Shape::Of(layout.permutation))}));
}

// `value`, bound first unless it is an atom.
Expr Once(const Expr& value, std::vector<Stmt>& lets) {
  if (value.children().empty()) return value;
  const Var var("operand", value.type());
  lets.push_back(Let(var, value));
  return var;
}

// The subscripts from `first` on, as dimension k of the vector counts them.
Expr Along(const Expr& first, List<int64_t> shape, size_t k, int lanes) {
  if (shape[k] == 1) return Broadcast(first, lanes);
  const Ramp run(first, Index(1), static_cast<int>(shape[k]));
  if (shape[k] == lanes) return run;
  return Shuffle({run}, Shape::Of(LanePositions(shape, k)));
}

}  // namespace

std::vector<int64_t> LanePositions(List<int64_t> shape, size_t k) {
  std::vector<int64_t> positions = {0};
  for (size_t dim = 0; dim < shape.size(); ++dim) {
    for (const int64_t outer : std::exchange(positions, {})) {
      for (int64_t i = 0; i < shape[dim]; ++i)
        positions.push_back(dim == k ? i : outer);
    }
  }
  return positions;
}

Call TransferRead(const Var& buffer, List<Expr> corner, const Expr& padding,
                  const Expr& mask, const TransferLayout& layout) {
  return MakeTransfer(kTransferRead, buffer, corner, padding, mask, layout);
}

Stmt TransferWrite(const Var& buffer, List<Expr> corner, const Expr& value,
                   const Expr& mask, const TransferLayout& layout) {
  return Evaluate(
      MakeTransfer(kTransferWrite, buffer, corner, value, mask, layout));
}

Stmt DmaStart(const DmaEnd& to, const DmaEnd& from, List<Expr> counts,
              const Load& tag) {
  std::vector<Expr> args = {tag.buffer(), tag.indices()[0], to.buffer,
                            to.offset,    from.buffer,      from.offset};
  for (size_t i = 0; i + 1 < counts.size(); ++i) {
    args.insert(args.end(), {counts[i], to.strides[i], from.strides[i]});
  }
  args.push_back(counts.back());
  return Evaluate(Make(kDmaStart, args));
}

Stmt DmaWait(const Load& tag) {
  return Evaluate(Make(kDmaWait, {tag.buffer(), tag.indices()[0]}));
}

Call ThreadCount() { return Make(kThreadCount, {}); }

bool IsKernelOp(const OpDefinition& op) {
  return op.name == kTransferRead || op.name == kTransferWrite ||
         op.name == kDmaStart || op.name == kDmaWait || op.name == kThreadCount;
}

bool IsTransfer(const Call& call) {
  return AsCallOf(call, kTransferRead) != nullptr ||
         AsCallOf(call, kTransferWrite) != nullptr;
}

bool IsDma(const Call& call) {
  return AsCallOf(call, kDmaStart) != nullptr ||
         AsCallOf(call, kDmaWait) != nullptr;
}

bool IsThreadCount(const Call& call) {
  return AsCallOf(call, kThreadCount) != nullptr;
}

bool KernelOpWrites(const Call& call, size_t arg) {
  return call.op()->name != kTransferRead && (!IsDma(call) || arg != kFrom);
}

Node ExpandTransfer(
    const Call& call,
    absl::FunctionRef<bool(const Expr& index, const Expr& extent)>
        is_in_range) {
  const std::vector<int64_t> shape = OpCall(call).Ints("shape");
  const std::vector<int64_t> permutation = OpCall(call).Ints("permutation");
  const int lanes = *CountLanes(shape);
  const List<Expr> args = call.args();
  const Var& buffer = args[kBuffer].As<Var>();
  std::vector<Stmt> lets;
  const Expr value = Once(args[kValue], lets);
  Expr on = Once(args[kMask], lets);
  std::vector<Expr> indices;
  for (const Expr& first : args.subspan(kCorner)) {
    const Expr& extent = DimsOf(buffer)[indices.size()];
    const size_t k = std::ranges::find(permutation, std::ssize(indices)) -
                     permutation.begin();
    const auto subscript = [&](const Expr& from) {
      return k < shape.size() ? Along(from, shape, k, lanes) : from;
    };
    const bool is_safe =
        is_in_range(k < shape.size() && shape[k] > 1
                        ? Ramp(first, Index(1), static_cast<int>(shape[k]))
                        : first,
                    extent);
    const Expr index = subscript(Once(first, lets));
    if (!is_safe) on = And(std::move(on), And(Ge(index, 0), Lt(index, extent)));
    indices.push_back(index);
  }
  if (std::ranges::all_of(indices,
                          [](const Expr& i) { return i.lanes() == 1; })) {
    indices.back() = Broadcast(indices.back(), lanes);
  }
  const Expr mask = AsInt(on) == 1 ? Expr() : Once(WithLanes(on, lanes), lets);
  if (call.op()->name == kTransferWrite) {
    const Stmt store =
        WithSpan(Store(buffer, indices, value, mask), call.span());
    return lets.empty() ? store : Scope(Sequence({Sequence(lets), store}));
  }
  Expr read = WithSpan(Load(buffer, indices, mask), call.span());
  if (mask) read = Select(mask, std::move(read), Broadcast(value, lanes));
  return lets.empty() ? std::move(read)
                      : Block(Sequence(lets), std::move(read));
}

ExpandedDma ExpandDma(const Call& call) {
  std::vector<Stmt> lets;
  std::vector<Expr> args;
  for (const Expr& arg : call.args()) args.push_back(Once(arg, lets));
  const bool starts = call.op()->name == kDmaStart;
  const Store signal = WithSpan(Store(args[kTags].As<Var>(), {args[kTags + 1]},
                                      IntConst(DType::kI32, starts ? 1 : 0)),
                                call.span());
  if (!starts) return {Sequence(lets), signal, Stmt()};

  const auto flat = [&](const Var& buffer) {
    if (DimsOf(buffer).size() == 1) return buffer;
    const Var view =
        buffer.WithType(TensorType(buffer.dtype(), {Product(DimsOf(buffer))}));
    lets.push_back(WithSpan(View(view, buffer, Index(0)), call.span()));
    return view;
  };
  Expr to = args[kTo + 1];
  Expr from = args[kFrom + 1];
  std::vector<Var> counters;
  for (size_t at = kCounts; at < args.size(); at += 3) {
    const Expr counter = counters.emplace_back(IndexVar("d"));
    const bool is_last = at + 1 == args.size();
    to = std::move(to) + (is_last ? counter : counter * args[at + 1]);
    from = std::move(from) + (is_last ? counter : counter * args[at + 2]);
  }
  const Load source =
      WithSpan(Load(flat(args[kFrom].As<Var>()), {from}), call.span());
  Stmt copy =
      WithSpan(Store(flat(args[kTo].As<Var>()), {to}, source), call.span());
  for (size_t i = counters.size(); i-- > 0;) {
    copy = For(counters[i], args[kCounts + (3 * i)], std::move(copy));
  }
  return {Sequence(lets), signal, copy};
}

}  // namespace weft
