#include "analysis/loops/accesses.h"

#include <algorithm>
#include <utility>

#include "ir/arithmetic.h"
#include "ir/kernel_ops.h"
#include "ir/stack.h"
#include "ir/walk.h"

namespace weft {
namespace {

constexpr int kMaxNodes = 1 << 14;
constexpr int kMaxLoops = 256;
constexpr int kMaxDepth = 12;
constexpr size_t kMaxAccesses = 512;
constexpr size_t kMaxEnclosures = 256;

bool NestsDeeperThan(const Node& node, int loops) {
  if (node.Is<For>() && --loops < 0) return true;
  return std::ranges::any_of(node.children(), [&](const Node& child) {
    return child && !child.Is<Expr>() &&
           WithStack([&] { return NestsDeeperThan(child, loops); });
  });
}

const Var& World() {
  static const auto* const world =
      new Var("world", TensorType(DType::kBool, {}), VarKind::kMutable);
  return *world;
}

class Collector {
 public:
  Collector(const Stmt& root, Surroundings& around)
      : root_(root), around_(around), outer_(around.enclosures().size()) {}

  Accesses Finish() && { return std::move(accesses_); }

  void Visit(const Node& node) {
    if (!node || !accesses_.is_complete || node.Is<Type>()) return;
    accesses_.is_complete = node.kind() < Kind::kFirstRegistered;
    if (node.children().empty()) return;
    const Stmt outer = statement_;
    const bool ends_run = node.Is<Stmt>() && !node.Is<Store>() &&
                          !(node.Is<Let>() && Contains<Load>(node));
    if (node.Is<Stmt>()) statement_ = node.As<Stmt>();
    run_ += ends_run && !outer.Is<Store>() ? 1 : 0;
    if (const auto* cfg = node.TryAs<Cfg>()) {
      around_.ForEachBlock(*cfg,
                           [&](size_t at) { Visit(cfg->blocks()[at].body()); });
    } else {
      around_.ForEachSlot(node, [&](size_t slot) { VisitSlot(node, slot); });
    }
    Record(node);
    around_.Learn(node);
    run_ += ends_run && !outer.Is<Store>() ? 1 : 0;
    statement_ = outer;
  }

 private:
  void VisitSlot(const Node& node, size_t slot) {
    if (node.info().slots[slot].role == Role::kAttribute) return;
    if (node == root_ && node.Is<For>() && slot == For::body_slot) {
      for (const Stmt& part : StatementsOf(node.As<For>().body())) {
        Visit(part);
        ++part_;
      }
      return;
    }
    const auto [first, count] = ChildrenInSlot(node, slot);
    for (const Node& child : node.children().subspan(first, count)) {
      WithStack([&] { Visit(child); });
    }
  }

  void Record(const Node& node) {
    if (const auto* load = node.TryAs<Load>()) {
      RecordElement(*load, load->buffer().As<Var>(), load->lanes());
    } else if (const auto* store = node.TryAs<Store>()) {
      RecordElement(*store, store->buffer(), store->value().lanes());
    } else if (const auto* call = node.TryAs<Call>()) {
      RecordCall(*call);
    } else if (node.Is<Free>() || node.Is<Assert>()) {
      AddWhole(node, node.Is<Free>() ? node.As<Free>().buffer() : World(),
               true);
    }
    accesses_.may_return |= node.Is<Return>();
  }

  template <class LoadOrStore>
  void RecordElement(const LoadOrStore& node, const Var& buffer, int lanes) {
    const Surroundings::Scope scope(around_);
    around_.EnterLane(lanes, node.predicate());
    std::vector<Expr> indices;
    std::vector<Expr> dims;
    for (const Expr& index : node.indices())
      indices.push_back(around_.Pin(index));
    for (const Expr& dim : DimsOf(buffer)) dims.push_back(around_.Pin(dim));
    Access& access = Add(node, buffer, std::is_same_v<LoadOrStore, Store>);
    access.position =
        around_.StorageOf(buffer).offset + FlatIndex(indices, dims);
    access.indices = std::move(indices);
  }

  void RecordCall(const Call& call) {
    const auto* signature = call.callee().type().TryAs<FunctionType>();
    for (size_t i = 0; i < call.args().size(); ++i) {
      if (!call.args()[i].type().Is<TensorType>()) continue;
      AddWhole(call, call.args()[i].As<Var>(),
               signature != nullptr ? signature->params()[i].is_mutable()
                                    : KernelOpWrites(call, i));
    }
    // A wait ends a copy whose buffers it does not name.
    accesses_.is_complete &= !IsDma(call);
    if (signature != nullptr && signature->purity() == Purity::kImpure)
      AddWhole(call, World(), true);
  }

  void AddWhole(const Node& node, const Var& buffer, bool is_write) {
    const Surroundings::Scope scope(around_);
    const Expr size = around_.Pin(Product(DimsOf(buffer)));
    Access& access = Add(node, buffer, is_write);
    access.buffer_offset = around_.StorageOf(buffer).offset;
    access.buffer_size = size;
  }

  Access& Add(const Node& node, const Var& buffer, bool is_write) {
    const List<Enclosure> path = around_.enclosures().subspan(outer_);
    accesses_.is_complete &=
        accesses_.list.size() < kMaxAccesses && path.size() <= kMaxEnclosures;
    return accesses_.list.emplace_back(
        Access{.node = node,
               .statement = statement_,
               .buffer = buffer,
               .root = around_.StorageOf(buffer).root,
               .is_write = is_write,
               .path = {path.begin(), path.end()},
               .part = part_,
               .run = run_});
  }

  const Stmt& root_;
  Surroundings& around_;
  size_t outer_;
  Accesses accesses_;
  Stmt statement_;
  size_t part_ = 0;
  int run_ = 0;
};

}  // namespace

bool Accesses::Writes(const Var& root) const {
  return std::ranges::any_of(list, [&](const Access& access) {
    return access.is_write && access.root == root;
  });
}

bool Accesses::Touches(const Var& root) const {
  return std::ranges::find(list, root, &Access::root) != list.end();
}

bool IsSmallNest(const Stmt& stmt) {
  int nodes = 0;
  int loops = 0;
  return Walk(stmt,
              [&](const Node& node) {
                loops += node.Is<For>() ? 1 : 0;
                return ++nodes > kMaxNodes || loops > kMaxLoops
                           ? WalkStep::kStop
                           : WalkStep::kContinue;
              }) &&
         !NestsDeeperThan(stmt, kMaxDepth);
}

Accesses CollectAccesses(const Stmt& stmt, Surroundings& around) {
  if (!IsSmallNest(stmt)) return {.list = {}, .is_complete = false};
  const Surroundings::Scope scope(around);
  Collector collector(stmt, around);
  collector.Visit(stmt);
  return std::move(collector).Finish();
}

}  // namespace weft
