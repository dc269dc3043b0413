// What lies around a place in a kernel: its loops and conditions, the values of
// its `index` lets, and what its views alias. A traversal keeps it up to date.

#ifndef WEFT_ANALYSIS_LOOPS_SURROUNDINGS_H_
#define WEFT_ANALYSIS_LOOPS_SURROUNDINGS_H_

#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "analysis/facts.h"
#include "analysis/loops/integer_set.h"
#include "ir/functors/scoped_map.h"
#include "ir/nodes.h"

namespace weft {

// One loop, definition or condition on the way to a place. Its expressions are
// pinned.
struct Enclosure {
  // Tells apart two that are alike.
  int id = 0;
  // What it defines, or null.
  Var var = Var();
  // What holds inside it, or null.
  Expr holds = Expr();
  bool is_loop = false;
  // The inclusive bounds of a loop that counts. In a `while` or a `cfg` these
  // are null, and `var` numbers the rounds.
  Expr first = Expr();
  Expr last = Expr();
  // A loop of a `cfg` still encloses the later blocks that its header
  // dominates, which see the variables of its last round. There it is no loop,
  // but this.
  bool has_ended = false;
};

// Where the elements of a buffer are.
struct Storage {
  // The parameter or allocation that holds them.
  Var root;
  // Pinned.
  Expr offset;
  bool may_be_absent = false;
  bool is_parameter = false;
};

class Surroundings {
 public:
  // At the start of the kernel's body.
  explicit Surroundings(const Function& kernel);

  // Forgets, when it ends, what was learnt during its life.
  class Scope {
   public:
    explicit Scope(Surroundings& around)
        : around_(around),
          facts_(around.facts_),
          enclosures_(around.enclosures_.size()),
          values_(around.values_.Mark()),
          buffers_(around.buffers_.Mark()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      around_.enclosures_.resize(enclosures_);
      around_.values_.Restore(values_);
      around_.buffers_.Restore(buffers_);
    }

   private:
    Surroundings& around_;
    Facts::Scope facts_;
    size_t enclosures_;
    size_t values_;
    size_t buffers_;
  };

  // Calls `visit` for each slot, with what holds inside that. It may edit the
  // slot. In a `cfg`, this knows nothing of the jumps.
  void ForEachSlot(const Node& node, absl::FunctionRef<void(size_t)> visit);
  // Calls `visit` with the position of each block, dominators first, and with
  // what holds at its start. `visit` must learn from the block's statements,
  // and leave `cfg` as it is.
  void ForEachBlock(const Cfg& cfg, absl::FunctionRef<void(size_t)> visit);
  // Learns what holds after `node`, to the end of its scope.
  void Learn(const Node& node);
  // Goes into some one of an access's lanes that `predicate`, if any, has on.
  void EnterLane(int lanes, const Expr& predicate);

  // `expr` as a small scalar that reads no memory, with its lets replaced. A
  // vector gives the lane that was entered. What is read from memory, or is too
  // large, becomes an invented variable with an enclosure of its own.
  Expr Pin(const Expr& expr);
  // Whether a pinned expression has an invented variable, so cannot be code.
  bool HasInvented(const Expr& pinned) const;
  // Whether `var` is a let, or something else with a value that is not
  // followed.
  bool IsOpaque(const Var& var) const;

  // All points at which this place is reached, and more. It takes only the
  // nearest enclosures, which `knows_all` tells.
  IntegerSet Reached(IndexData data) const;
  bool knows_all() const { return enclosures_.size() <= kNearEnclosures; }

  Storage StorageOf(const Var& buffer) const;
  // Outermost first.
  List<Enclosure> enclosures() const { return enclosures_; }
  Facts& facts() { return facts_; }
  const Facts& facts() const { return facts_; }

 private:
  static constexpr size_t kNearEnclosures = 32;
  static constexpr int kNodeBudget = 128;

  class BlockWalk;
  struct Value {
    // Null if it is opaque.
    Expr pinned;
    int nodes = 0;
  };

  void Push(Enclosure enclosure);
  void PushOpaque(const Var& var);
  void PushLoop(const Var& var, const Expr& begin, const Expr& end,
                const Expr& step);
  void EnterRegion(const Node& node, size_t slot);
  void LearnValue(const Var& var, const Expr& value);
  Var Invent(DType dtype, bool is_loop = false);
  Expr Pin(const Expr& expr, int& budget);

  Facts facts_;
  std::vector<Enclosure> enclosures_;
  ScopedMap<Value> values_;
  ScopedMap<Storage> buffers_;
  absl::flat_hash_set<Var> invented_;
  Var lane_ = IndexVar("lane");
  int last_id_ = 0;
};

// Whether evaluating `node` evaluates all of this slot. A later axis of a
// reduction waits for a point of the earlier ones, and a jump may pass any
// block.
inline bool IsAlwaysEvaluated(const Node& node, size_t slot) {
  if (node.Is<Cfg>()) return false;
  if (node.Is<Reduce>() && slot == Reduce::axes_slot)
    return node.As<Reduce>().axes().size() <= 1;
  return node.info().slots[slot].role != Role::kRegion ||
         node.Is<weft::Scope>();
}

// The children in one slot of `node`, as the first one's position and a count.
std::pair<size_t, size_t> ChildrenInSlot(const Node& node, size_t slot);

}  // namespace weft

#endif  // WEFT_ANALYSIS_LOOPS_SURROUNDINGS_H_
