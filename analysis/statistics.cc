#include "analysis/statistics.h"

#include <ranges>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "analysis/facts.h"
#include "analysis/loops/regions.h"
#include "ir/algebra/polynomial.h"
#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/op.h"
#include "ir/rewrite.h"
#include "ir/stack.h"
#include "ir/type_lattice.h"
#include "ir/walk.h"

namespace weft {
namespace {

// Null is unbounded.
struct Work {
  Expr flops = Index(0);
  Expr bytes = Index(0);
};

Expr Sum(const Expr& a, const Expr& b) {
  return a && b && IsStable(a) ? CanonicalDimension(a + b) : Expr();
}

Expr Repeated(const Expr& work, const Expr& times) {
  if (AsInt(work) == 0) return work;
  return work && times ? CanonicalDimension(work * times) : Expr();
}

void Add(Work& total, const Work& more, const Expr& times = Index(1)) {
  total.flops = Sum(total.flops, Repeated(more.flops, times));
  total.bytes = Sum(total.bytes, Repeated(more.bytes, times));
}

Expr BytesOf(const Expr& value) {
  if (value.type().Is<ScalarType>())
    return Index(int64_t{value.lanes()} * ByteWidth(value.dtype()));
  const auto* tensor = value.type().TryAs<TensorType>();
  if (tensor == nullptr) return Index(0);
  return tensor->is_complete()
             ? Product(tensor->dims()) * ByteWidth(value.dtype())
             : Expr();
}

class WorkCounter {
 public:
  Work Of(const Node& node) {
    if (!node || node.children().empty() || node.Is<Type>()) return {};
    return WithStack([&] {
      if (const auto* loop = node.TryAs<For>()) {
        return InLoop(loop->var(), loop->begin(), loop->end(), loop->step(),
                      [&] { return Of(loop->body()); });
      }
      if (const auto* reduce = node.TryAs<Reduce>())
        return OfReduce(*reduce, reduce->axes());
      Work work = Own(node);
      const Expr times = node.Is<While>() || node.Is<Cfg>() ? Expr() : Index(1);
      for (const Node& child : node.children()) Add(work, Of(child), times);
      return work;
    });
  }

 private:
  struct Range {
    Var var;
    Expr first;
    Expr last;
  };
  static constexpr size_t kMaxDepth = 64;

  Expr Resolved(const Expr& expr) const {
    return Rewrite(expr, [&](const Var& var) {
      const auto value = values_.find(var);
      return value != values_.end() ? value->second : Expr(var);
    });
  }

  Work Own(const Node& node) {
    if (node.Is<Binary>() || node.Is<Unary>()) {
      return {.flops = Index(IsFloat(node.As<Expr>().dtype())
                                 ? node.As<Expr>().lanes()
                                 : 0)};
    }
    if (node.Is<Load>()) return {.bytes = BytesOf(node.As<Expr>())};
    if (node.Is<Store>()) return {.bytes = BytesOf(node.As<Store>().value())};
    if (const auto* let = node.TryAs<Let>()) {
      if (IsDimension(let->value()) && IsStable(Resolved(let->value()))) {
        values_[let->var()] = Resolved(let->value());
      } else {
        opaque_.insert(let->var());
      }
    }
    const auto* call = node.TryAs<Call>();
    return call != nullptr && call->op() != nullptr ? OfOp(*call) : Work();
  }

  Work OfOp(const Call& call) {
    if (IsTransfer(call))
      return {.bytes = BytesOf(IsVoid(call.type()) ? call.args()[1] : call)};
    if (IsDma(call)) return Of(ExpandDma(call).copy);
    const OpDefinition& op = *call.op();
    if (op.pattern == OpPattern::kIntrinsic) return {};
    Work work = {.bytes = BytesOf(call)};
    std::vector<Expr> operands;
    for (const Expr& arg : call.args()) {
      if (arg.type().Is<TensorType>())
        work.bytes = Sum(work.bytes, BytesOf(arg));
      operands.push_back(arg.Is<Call>() ? Var("operand", arg.type()) : arg);
    }
    if (op.kernel) return work;
    const OpCall alone(op, operands, call.attributes());
    if (op.compose) {
      Walk<Sharing::kDag>(op.compose(alone), [&](const Call& step) {
        if (step.op() != nullptr)
          work.flops = Sum(work.flops, OfOp(step).flops);
      });
      return work;
    }
    std::vector<Expr> at;
    for (const Expr& extent : DimsOf(call)) {
      at.push_back(
          ranges_.emplace_back(Range{IndexVar("i"), Index(0), extent - 1}).var);
    }
    const Expr element = op.element(alone, at, [&](size_t arg, List<Expr> i) {
      return Load(operands[arg], i);
    });
    work.flops = Repeated(Of(element).flops, Product(DimsOf(call)));
    ranges_.resize(ranges_.size() - at.size());
    return work;
  }

  Work OfReduce(const Reduce& reduce, List<Axis> axes) {
    if (!axes.empty()) {
      return InLoop(
          axes[0].var(), axes[0].begin(), axes[0].end(), Index(1), [&] {
            return WithStack([&] { return OfReduce(reduce, axes.subspan(1)); });
          });
    }
    Work step = Of(reduce.source());
    Add(step, Of(reduce.combiner()));
    Add(step, Of(reduce.condition()));
    return step;
  }

  Work InLoop(const Var& var, const Expr& begin, const Expr& end,
              const Expr& step, absl::FunctionRef<Work()> body) {
    Expr span = Resolved(end - begin);
    const bool is_bounded =
        ranges_.size() < kMaxDepth && IsStable(span) && step.Is<IntConst>();
    if (!is_bounded) span = Expr();
    for (const Range& outer : std::views::reverse(ranges_)) {
      if (!span) break;
      span = BoundOver(span, outer.var, outer.first, outer.last,
                       Toward::kGreatest);
    }
    const bool is_known = span && !Any(span, [&](const Var& used) {
                            return opaque_.contains(used);
                          });
    Expr trips = is_known ? CeilDiv(CanonicalDimension(span), step) : Expr();
    if (trips.Is<IntConst>()) trips = Max(trips, 0);
    if (!is_known) opaque_.insert(var);
    ranges_.push_back({var, is_known ? Resolved(begin) : Expr(var),
                       is_known ? Resolved(end - 1) : Expr(var)});
    Work work;
    Add(work, body(), trips);
    ranges_.pop_back();
    return work;
  }

  std::vector<Range> ranges_;
  absl::flat_hash_map<Var, Expr> values_;
  absl::flat_hash_set<Var> opaque_;
};

}  // namespace

Statistics CollectStatistics(const Function& function) {
  Statistics statistics;
  Walk(function.body(), [&](const Node& node) {
    if (node.Is<Type>()) return WalkStep::kSkip;
    ++statistics.kinds[std::string(node.info().name)];
    if (node.Is<Binary>())
      ++statistics.ops[std::string(kBinaryOpNames[node.tag()])];
    if (node.Is<Unary>())
      ++statistics.ops[std::string(kUnaryOpNames[node.tag()])];
    if (node.Is<Op>())
      ++statistics.ops[std::string(node.As<Op>().definition().name)];
    return WalkStep::kContinue;
  });
  const Work work = WorkCounter().Of(function.body());
  statistics.flops = work.flops;
  statistics.bytes = work.bytes;
  return statistics;
}

}  // namespace weft
