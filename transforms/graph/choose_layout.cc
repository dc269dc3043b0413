#include "transforms/graph/choose_layout.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "analysis/uses.h"
#include "ir/graph_mutator.h"
#include "ir/op.h"
#include "ir/type_inference.h"
#include "ir/walk.h"
#include "target/target.h"
#include "transforms/graph/stored_sizes.h"
#include "transforms/schedule/cpu/winograd/convolution.h"

namespace weft {
namespace {

// [0, 2, ..., 1]
std::vector<int64_t> ToChannelsLast(size_t rank) {
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

// [0, rank - 1, 1, ...]
std::vector<int64_t> ToChannelsFirst(size_t rank) {
  std::vector<int64_t> order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, order.end() - 1, order.end());
  return order;
}

std::vector<Expr> ChannelsLast(List<Expr> list) {
  std::vector<Expr> permuted;
  for (const int64_t axis : ToChannelsLast(list.size()))
    permuted.push_back(list[axis]);
  return permuted;
}

Call Transposed(const Expr& tensor, List<int64_t> order) {
  return CallOp("transpose", {tensor}, {Attribute("order", Shape::Of(order))});
}

// Each result in the new layout is bound, and transposed back for its users. A
// user that can take the new layout looks through that transpose, which then
// dies.
class LayoutChooser : public GraphMutator<LayoutChooser> {
 public:
  LayoutChooser(const Module& module, const PassContext& context)
      : context_(context) {
    for (const auto& [name, function] : module.entries()) {
      if (!function.is_kernel())
        Walk<Sharing::kDag>(function, [&](const Let& let) {
          constants_.Learn(let);
          sizes_.Learn(let);
        });
    }
  }

  Expr Leave(Call call) {
    const OpDefinition* const op = call.op();
    const auto* type = call.type().TryAs<TensorType>();
    if (op == nullptr || type == nullptr || type->rank() < 3) return call;
    const size_t rank = type->rank();
    Expr converted;
    if (op->name == "conv") {
      converted = ConvertConv(call, rank);
    } else if (SlidesOverManyChannels(call)) {
      converted = Follower(call, rank);
    } else if (IsShuffleOfConverted(call, rank)) {
      converted = Transposed(call, ToChannelsLast(rank));
    } else if (std::ranges::any_of(call.args(), [&](const Expr& arg) {
                 return converted_.contains(AlreadyConverted(arg, rank));
               })) {
      converted = Follower(call, rank);
    }
    if (!converted) return call;
    const Var result = Emit(std::move(converted), std::string(op->name));
    converted_.insert(result);
    return Transposed(result, ToChannelsFirst(rank));
  }

  // The check stays in the model's order of axes, for the sake of its message.
  Stmt Leave(MatchCast cast) {
    const auto* type = cast.var().type().TryAs<TensorType>();
    if (type == nullptr || !type->is_complete() || type->rank() < 3 ||
        !cast.symbols().empty())
      return cast;
    const size_t rank = type->rank();
    const Expr source = AlreadyConverted(cast.value(), rank);
    if (!converted_.contains(source) || source.dtype() != type->dtype())
      return cast;
    const auto check = [&](const Type& wanted, const Expr& value) {
      Var var(cast.var().name(), wanted);
      builder().Append(WithSpan(MatchCast(var, value, {}), cast.span()));
      return var;
    };
    check(ShapeType(type->dims()), Shape(DimsOf(cast.value())));
    const Var result =
        check(TensorType(type->dtype(), ChannelsLast(type->dims())), source);
    converted_.insert(result);
    return WithSpan(Let(cast.var(), Transposed(result, ToChannelsFirst(rank))),
                    cast.span());
  }

 private:
  // A pool's vectors run best along the channels, even after two transposes.
  bool SlidesOverManyChannels(const Call& call) const {
    return TakesChannelsLast(call) &&
           AsInt(DimsOf(call)[1]) >=
               context_.target->vector_bytes / ByteWidth(call.dtype());
  }

  static bool TakesChannelsLast(const Call& call) {
    return call.op()->element &&
           std::ranges::count(call.op()->attributes, "channels_last",
                              &AttributeSpec::name) > 0 &&
           !OpCall(call).Flag("channels_last");
  }

  Expr AlreadyConverted(const Expr& tensor, size_t rank) {
    const Expr producer = Lookup(tensor);
    const Call* const transpose = AsCallOf(producer, "transpose");
    if (transpose == nullptr || !transpose->attributes().Find("order") ||
        OpCall(*transpose).Ints("order") != ToChannelsFirst(rank)) {
      return {};
    }
    return transpose->args()[0];
  }

  // A shuffle of channels or of pixels splits axes, reorders the parts and
  // joins them again. With the transposes around it, it becomes one kernel.
  bool IsShuffleOfConverted(const Call& call, size_t rank) {
    Expr value = call;
    for (const char* step : {"reshape", "transpose", "reshape"}) {
      const Expr producer = Lookup(value);
      const Call* const matched = AsCallOf(producer, step);
      if (matched == nullptr) return false;
      value = matched->args()[0];
    }
    return converted_.contains(AlreadyConverted(value, rank));
  }

  Expr Converted(const Expr& operand, size_t rank) {
    if (Expr converted = AlreadyConverted(operand, rank)) return converted;
    const auto* type = operand.type().TryAs<TensorType>();
    if (type == nullptr || type->rank() == 0) return operand;
    Expr full = operand;
    if (type->rank() < rank) {
      std::vector<Expr> dims(rank - type->rank(), Index(1));
      dims.insert(dims.end(), type->dims().begin(), type->dims().end());
      full = CallOp("reshape", {operand, Shape(dims)});
    }
    return Emit(Transposed(full, ToChannelsLast(rank)), "channels_last");
  }

  // Asks about the nest that `lower-ops` will make of `conv`.
  bool WillUseWinograd(const Call& call) const {
    // A kernel has a symbol of its own for each formula in its dimensions.
    std::vector<Expr> dims;
    for (const Expr& dim : DimsOf(call.args()[0]))
      dims.push_back(dim.Is<IntConst>() ? dim : Expr(IndexVar("n")));
    const Var buffers[] = {Var("x", TensorType(call.args()[0].dtype(), dims)),
                           Var("w", call.args()[1].type())};
    if (!AsInt(dims.back()) ||
        !call.args()[1].type().As<TensorType>().static_shape())
      return false;
    const Call conv =
        CallOp("conv", {buffers[0], buffers[1]}, call.attributes().all());
    Facts facts;
    for (const Var& buffer : buffers) facts.LearnShapes(buffer.type());
    std::vector<Loop> loops;
    std::vector<Expr> indices;
    for (const Expr& dim : DimsOf(conv))
      indices.push_back(AsInt(dim) == 1
                            ? Expr(Index(0))
                            : loops.emplace_back(Loop{IndexVar("i"), dim}).var);
    const Expr element = conv.op()->element(
        OpCall(conv), indices,
        [&](size_t arg, List<Expr> at) { return Load(buffers[arg], at); });
    const std::optional<ReductionNest> nest =
        ReductionNest::Of(std::move(loops), Evaluate(element));
    const auto is_constant = [&](const Expr& buffer) {
      return buffer == buffers[1] && constants_.Contains(call.args()[1]) &&
             !sizes_.Widens(call.args()[1]);
    };
    return nest && ChooseWinograd(*nest, is_constant, facts, context_);
  }

  Expr ConvertConv(const Call& call, size_t rank) {
    const OpCall conv(call);
    if (conv.Flag("channels_last")) return {};
    Expr input = Converted(call.args()[0], rank);
    const std::vector<int64_t> pads =
        conv.Find("pads") ? conv.Ints("pads") : std::vector<int64_t>();
    if (std::ranges::any_of(pads, [](int64_t pad) { return pad != 0; })) {
      const Call padding =
          CallOp("conv", {input, call.args()[1]},
                 call.attributes().With("channels_last", Bool(true)).all());
      // Winograd's method copies its input anyway, and pads it on the way.
      if (WillUseWinograd(padding)) return padding;
      std::vector<int64_t> all_axes(2 * rank, 0);
      for (size_t axis = 0; axis + 2 < rank; ++axis) {
        all_axes[1 + axis] = pads[axis];
        all_axes[rank + 1 + axis] = pads[rank - 2 + axis];
      }
      input =
          Emit(CallOp("pad", {input}, {Attribute("pads", Shape::Of(all_axes))}),
               "padded");
    }
    const Attributes attributes = call.attributes()
                                      .With("pads", Expr())
                                      .With("channels_last", Bool(true));
    return CallOp("conv", {input, call.args()[1]}, attributes.all());
  }

  Expr Follower(const Call& call, size_t rank) {
    const OpDefinition& op = *call.op();
    if (op.name == "gather") return Gather(call, rank);
    if (op.name == "crop") return Crop(call, rank);
    std::optional<Attributes> attributes;
    if (op.pattern == OpPattern::kElementwise) {
      attributes = call.attributes();
    } else if (op.permute) {
      attributes = op.permute(OpCall(call), ToChannelsLast(rank));
    } else if (TakesChannelsLast(call)) {
      attributes = call.attributes().With("channels_last", Bool(true));
    }
    if (!attributes) return {};
    std::vector<Expr> args;
    for (const Expr& arg : call.args()) args.push_back(Converted(arg, rank));
    const Call converted = CallOp(op.name, args, attributes->all());
    return op.name == "max_pool" ? AxisByAxis(converted) : Expr(converted);
  }

  // The greatest of a large window that overlaps its neighbours is found with
  // fewer comparisons as the greatest of its rows' greatest.
  Expr AxisByAxis(const Call& pool) {
    constexpr int64_t kLeastTaps = 4;
    const OpCall call(pool);
    const std::vector<int64_t> kernel = call.Ints("kernel");
    if (kernel.size() != 2 || std::ranges::min(kernel) < kLeastTaps ||
        std::ranges::any_of(call.Ints("strides"),
                            [](int64_t stride) { return stride > 1; }))
      return pool;
    const auto along = [&](size_t axis, const Expr& x) {
      std::vector<int64_t> taps = kernel;
      std::vector<int64_t> pads = call.Ints("pads");
      pads.resize(4);
      taps[1 - axis] = 1;
      pads[1 - axis] = pads[3 - axis] = 0;
      return CallOp("max_pool", {x},
                    pool.attributes()
                        .With("kernel", Shape::Of(taps))
                        .With("pads", Shape::Of(pads))
                        .all());
    };
    return along(1, Emit(along(0, pool.args()[0]), "rows"));
  }

  // Broadcasting between symbolic extents is made of these.
  Expr Crop(const Call& call, size_t rank) {
    std::vector<Expr> args = {Converted(call.args()[0], rank)};
    for (size_t list = 1; list < call.args().size(); ++list)
      args.push_back(Shape(ChannelsLast(OpCall(call).dims(list))));
    return CallOp("crop", args);
  }

  // Resizing is made of these.
  Expr Gather(const Call& call, size_t rank) {
    if (DimsOf(call.args()[1]).size() != 1) return {};
    const int64_t axis =
        ToChannelsFirst(rank)[(OpCall(call).Int("axis") + rank) % rank];
    return CallOp("gather", {Converted(call.args()[0], rank), call.args()[1]},
                  {Attribute("axis", Index(axis))});
  }

  const PassContext& context_;
  ConstantValues constants_;
  StoredSizes sizes_;
  // A model's own transposes, such as one from an image to tokens, are not
  // these.
  absl::flat_hash_set<Expr> converted_;
};

}  // namespace

absl::Status ChooseLayout(Module& module, const PassContext& context) {
  return LayoutChooser(module, context).Run(module);
}

}  // namespace weft
