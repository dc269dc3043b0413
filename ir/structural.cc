#include "ir/structural.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/functors/scoped_map.h"
#include "ir/nodes/scalar_exprs.h"
#include "ir/stack.h"
#include "ir/walk.h"

namespace weft {
namespace {

// A node that exports definitions has to be entered on each path, to make them.
// Its children are then remembered in its place, which `repeats` tells them. In
// a region, what it exports ends with it.
bool WorthRemembering(const Node& node, bool repeats, Role role) {
  return repeats && (role == Role::kRegion || !node.info().exports);
}

// Says when a variable is defined again with another meaning, which outdates
// whatever was remembered about the shared nodes that mention it.
template <class Meaning>
class Redefinitions {
 public:
  bool Changes(const Node& var, Meaning meaning) {
    const auto [entry, is_new] = latest_.try_emplace(var.address(), meaning);
    return !is_new && std::exchange(entry->second, meaning) != meaning;
  }

 private:
  absl::flat_hash_map<const void*, Meaning> latest_;
};

class Comparer {
 public:
  [[gnu::always_inline]] bool Equal(const Node& a, const Node& b,
                                    bool repeats = false,
                                    Role role = Role::kUse) {
    if (a == b && renamed_ == 0) return true;
    if (a.Is<Var>()) return b.Is<Var>() && SameVariable(a, b);
    return EqualNodes(a, b, repeats, role);
  }

  bool EqualNodes(const Node& a, const Node& b, bool repeats, Role role) {
    if (!a || !b || a.kind() != b.kind() || a.tag() != b.tag() ||
        a.children().size() != b.children().size()) {
      return false;
    }

    const KindInfo& info = a.info();
    if (info.typing == Typing::kStated && a.type_node() != b.type_node() &&
        !Equal(a.type_node(), b.type_node())) {
      return false;
    }
    if (a.children().empty()) {
      return info.payload.size == 0 ||
             info.payload.equal(a.raw_payload(), b.raw_payload());
    }
    repeats |= !a.unique() || !b.unique();
    const bool remember = WorthRemembering(a, repeats, role);
    if (remember && equal_.contains(std::pair(a.address(), b.address()))) {
      return true;
    }
    if (!WithStack([&] { return EqualChildren(a, b, repeats && !remember); })) {
      return false;
    }
    if (remember) equal_.emplace(a.address(), b.address());
    return true;
  }

  size_t Mark() const { return to_right_.Mark(); }
  void Restore(size_t mark) {
    to_right_.Restore(mark);
    to_left_.Restore(mark);
  }

 private:
  bool SameVariable(const Node& a, const Node& b) const {
    const auto* const right = to_right_.Find(a);
    const auto* const left = to_left_.Find(b);
    if (right == nullptr || left == nullptr) return right == left && a == b;
    return *right == b.address() && *left == a.address();
  }

  bool EqualChildren(const Node& a, const Node& b, bool repeats) {
    internal::PrefetchPast(a);
    internal::PrefetchPast(b);
    const List<Node> left = a.children();
    const List<Node> right = b.children();
    if (a.Is<Binary>()) {
      // The commonest kind opens no scope.
      return Equal(left[0], right[0]) && Equal(left[1], right[1]);
    }
    for (size_t i = 0; i < left.size(); ++i) {
      if (!left[i] && right[i]) return false;
    }
    return ForEachChildInScope(a, *this, [&](size_t i, Role role) {
      return role == Role::kDefinition
                 ? Define(left[i], right[i])
                 : Equal(left[i], right[i], repeats, role);
    });
  }

  bool Define(const Node& a, const Node& b) {
    if (!b || a.tag() != b.tag() || !Equal(a.type_node(), b.type_node())) {
      return false;
    }
    const bool left_changed = left_history_.Changes(a, b.address());
    if (right_history_.Changes(b, a.address()) || left_changed) equal_.clear();
    to_right_.Bind(a.As<Var>(), b.address());
    to_left_.Bind(b.As<Var>(), a.address());
    if (a != b) ++renamed_;
    return true;
  }

  ScopedMap<const void*> to_right_;
  ScopedMap<const void*> to_left_;
  Redefinitions<const void*> left_history_;
  Redefinitions<const void*> right_history_;
  // While this is zero, a node is equal to itself without a look inside.
  size_t renamed_ = 0;
  absl::flat_hash_set<std::pair<const void*, const void*>> equal_;
};

uint64_t Mix(uint64_t hash, uint64_t value) {
  const auto product =
      static_cast<unsigned __int128>(hash + 0x2545F4914F6CDD1D) *
      ((value * 2) + 0x9E3779B97F4A7C15);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

class Hasher {
 public:
  [[gnu::always_inline]] uint64_t Hash(const Node& node, bool repeats = false,
                                       Role role = Role::kUse) {
    if (node.kind() != Kind::kVar) return HashNode(node, repeats, role);
    const uint64_t* const bound = bound_.Find(node);
    return bound != nullptr ? *bound
                            : reinterpret_cast<uintptr_t>(node.address());
  }

 private:
  uint64_t HashNode(const Node& node, bool repeats, Role role) {
    const KindInfo& info = node.info();
    uint64_t hash = (static_cast<uint64_t>(node.kind()) << 16) | node.tag();
    if (info.typing == Typing::kStated) {
      hash = Mix(hash, Hash(node.type_node()));
    }
    if (node.children().empty()) {
      return info.payload.size == 0
                 ? hash
                 : Mix(hash, info.payload.hash(node.raw_payload()));
    }
    repeats |= !node.unique();
    const bool remember = WorthRemembering(node, repeats, role);
    if (remember) {
      const auto known = hashes_.find(node.address());
      if (known != hashes_.end()) return known->second;
    }
    hash = WithStack(
        [&] { return HashChildren(node, hash, repeats && !remember); });
    if (remember) hashes_.emplace(node.address(), hash);
    return hash;
  }

  uint64_t HashChildren(const Node& node, uint64_t hash, bool repeats) {
    internal::PrefetchPast(node);
    ForEachChildInScope(node, bound_, [&](size_t i, Role role) {
      const Node& child = node.children()[i];
      if (role != Role::kDefinition) {
        hash = Mix(hash + i, Hash(child, repeats, role));
        return true;
      }
      // A variable hashes as the part of its definition that precedes it.
      // Unlike a serial number, that is the same wherever a shared subtree
      // stands.
      hash = Mix(hash + child.tag(), Hash(child.type_node()));
      if (history_.Changes(child, hash)) hashes_.clear();
      bound_.Bind(child.As<Var>(), hash);
      return true;
    });
    return hash;
  }

  ScopedMap<uint64_t> bound_;
  Redefinitions<uint64_t> history_;
  absl::flat_hash_map<const void*, uint64_t> hashes_;
};

// Settles the small arithmetic that subscripts are made of, and tensor types,
// with no tables.
std::optional<bool> EqualAtAGlance(const Node& a, const Node& b, int depth) {
  if (a == b) return true;
  if (a.kind() != b.kind() || a.tag() != b.tag() || a.Is<Var>()) return false;
  if (const auto* x = a.TryAs<IntConst>()) {
    return x->value() == b.As<IntConst>().value() &&
           a.type_node() == b.type_node();
  }
  if (a.Is<TensorType>() && depth > 0) {
    if (a.children().size() != b.children().size()) return false;
    for (size_t i = 0; i < a.children().size(); ++i) {
      const Node& left = a.children()[i];
      const Node& right = b.children()[i];
      const std::optional<bool> known =
          left && right ? EqualAtAGlance(left, right, depth - 1)
                        : left == right;
      if (known != true) return known;
    }
    return true;
  }
  if (!a.Is<Binary>() || depth == 0) return std::nullopt;
  const std::optional<bool> left =
      EqualAtAGlance(a.children()[0], b.children()[0], depth - 1);
  return left == true
             ? EqualAtAGlance(a.children()[1], b.children()[1], depth - 1)
             : left;
}

}  // namespace

bool StructuralEqual(const Node& a, const Node& b) {
  if (!a || !b) return a == b;
  const std::optional<bool> known = EqualAtAGlance(a, b, /*depth=*/8);
  return known ? *known : Comparer().Equal(a, b);
}

size_t StructuralHash(const Node& node) {
  return node ? Mix(0, Hasher().Hash(node)) : 0;
}

}  // namespace weft
