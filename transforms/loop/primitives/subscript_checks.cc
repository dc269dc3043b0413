#include "transforms/loop/primitives/subscript_checks.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "analysis/loops/bounds.h"
#include "ir/mutator.h"
#include "ir/structural.h"
#include "ir/walk.h"

namespace weft {
namespace {

// Both `Load` and `Store` have the buffer first, then the subscripts, and the
// predicate last.
constexpr size_t kFirstSubscript = 1;

bool IsAtom(const Node& node) { return !node || node.children().empty(); }

// Binding the operands of a copy would make it a read, so that is left to the
// predicates that need it.
bool IsRepeatable(const Expr& predicate) {
  return !predicate || IsStable(predicate);
}

// Whether a witness could be stopped by something that its analysis does not
// see.
bool HasInnerExits(const Stmt& body) {
  return std::ranges::any_of(StatementsOf(body), [](const Stmt& stmt) {
    return !stmt.Is<Assert>() && !stmt.Is<Return>() &&
           (Contains<Assert>(stmt) || Contains<Return>(stmt));
  });
}

enum class Remarks : uint8_t { kNone, kWithoutWitnesses, kAll };

class BoundsChecker : public Mutator<BoundsChecker> {
 public:
  BoundsChecker(Site& site, absl::FunctionRef<bool(const Var&)> wants,
                Remarks remarks)
      : site_(site), wants_(wants), remarks_(remarks) {}

  Node Visit(Node node) {
    if (node.children().empty() || node.Is<Type>()) return node;
    if (node.Is<Seq>()) {
      EditChildren(node);
      return node;
    }
    if (node.Is<Cfg>()) {
      return site_.MapBodies(node.As<Cfg>(),
                             [&](const Stmt& body) { return Mutate(body); });
    }
    site_.ForEachSlot(node, [&](size_t slot) { MutateSlot(node, slot); });
    node = Check(std::move(node));
    for (const Node& each :
         node.Is<Seq>() ? node.children() : List<Node>(&node, 1))
      site_.Learn(each);
    return node;
  }

 private:
  Node Check(Node node) {
    if (const auto* alloc = node.TryAs<Alloc>()) return Declare(*alloc);
    if (!node.Is<Load>() && !node.Is<Store>()) return node;
    const Expr buffer = node.children()[0].As<Expr>();
    const Expr predicate = internal::Retyped<Expr>(node.children().back());
    if (!wants_(buffer.As<Var>())) return node;
    const int lanes =
        (node.Is<Load>() ? node.As<Expr>() : node.As<Store>().value()).lanes();
    std::vector<size_t> unproved;
    std::string finding = "is not proved in range";
    for (size_t i = 0; i < DimsOf(buffer).size(); ++i) {
      const Expr& index = node.children()[kFirstSubscript + i].As<Expr>();
      if (IsSafe(index, DimsOf(buffer)[i], predicate)) continue;
      const BoundsVerdict verdict =
          JudgeSubscript(index, DimsOf(buffer)[i], predicate, lanes, site_,
                         remarks_ == Remarks::kAll);
      if (verdict.kind != BoundsVerdict::kInRange) unproved.push_back(i);
      if (verdict.kind == BoundsVerdict::kOutOfRange) {
        finding = "is out of range" +
                  (verdict.witness.empty() ? "" : " when " + verdict.witness);
      }
    }
    const auto exists = existence_.find(buffer);
    const bool is_safe = unproved.empty() && exists == existence_.end();
    if (remarks_ != Remarks::kNone) {
      site_.context().Remark(
          node.span(), "this access to ", buffer.As<Var>().name(), " ",
          is_safe ? "is proved in range"
                  : finding + ", and is checked at run time");
    }
    if (is_safe) return node;

    const Span span = node.span();
    std::vector<Stmt> prelude;
    // The checks repeat the predicate, which must still be evaluated once.
    if (!IsRepeatable(predicate)) BindOperands(node, prelude);
    const Expr mask = internal::Retyped<Expr>(node.children().back());
    for (const size_t i : unproved) {
      const Expr& index = node.children()[kFirstSubscript + i].As<Expr>();
      node.set_child(kFirstSubscript + i,
                     WithSpan(Checked(index, DimsOf(buffer)[i], mask), span));
    }
    if (exists != existence_.end()) {
      prelude.push_back(
          Let(IndexVar("exists"),
              WithSpan(Checked(Index(0), exists->second, mask), span)));
    }
    if (prelude.empty()) return node;
    if (node.Is<Load>()) return Block(Sequence(prelude), node.As<Expr>());
    prelude.push_back(node.As<Stmt>());
    return Scope(Sequence(prelude));
  }

  // A buffer that may not exist gets a variable that is 1 if it does, else 0.
  Stmt Declare(Alloc alloc) {
    if (!alloc.condition()) return alloc;
    const Var present("present", BoolType());
    const Stmt let = Let(present, alloc.condition());
    existence_[alloc.buffer()] = Cast(DType::kIndex, present);
    alloc.set_condition(present);
    return Sequence({let, alloc});
  }

  bool IsSafe(const Expr& index, const Expr& extent, const Expr& predicate) {
    const auto* checked = index.TryAs<Checked>();
    if (checked != nullptr && StructuralEqual(checked->extent(), extent) &&
        (!checked->predicate() ||
         (IsRepeatable(predicate) &&
          StructuralEqual(checked->predicate(), predicate)))) {
      return true;
    }
    const Facts::Scope scope(site_.facts());
    if (predicate && predicate.lanes() == 1) site_.facts().Assume(predicate);
    return site_.facts().ProveInRange(index, extent);
  }

  static void BindOperands(Node& access, std::vector<Stmt>& lets) {
    for (size_t i = kFirstSubscript; i < access.children().size(); ++i) {
      const Expr operand = access.children()[i].As<Expr>();
      if (IsAtom(operand)) continue;
      const Var var("operand", operand.type());
      lets.push_back(Let(var, operand));
      access.set_child(i, var);
    }
  }

  Site& site_;
  absl::FunctionRef<bool(const Var&)> wants_;
  Remarks remarks_;
  absl::flat_hash_map<Expr, Expr> existence_;
};

}  // namespace

Stmt CheckSubscripts(Stmt stmt, Site& site,
                     absl::FunctionRef<bool(const Var&)> wants, bool explains) {
  Remarks remarks = Remarks::kNone;
  if (explains && site.context().on_remark)
    remarks = HasInnerExits(stmt) ? Remarks::kWithoutWitnesses : Remarks::kAll;
  const Site::Scope scope(site);
  return BoundsChecker(site, wants, remarks).Mutate(std::move(stmt));
}

}  // namespace weft
