// Runs random graphs of blocks, and compares what they touch with what the
// analyses of bounds and dependences claim.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "analysis/dominance.h"
#include "analysis/loops/dependences.h"
#include "checking/fuzz/dice.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "runtime/numbers/arithmetic.h"
#include "transforms/lower/check_bounds.h"
#include "transforms/rewrite/fold.h"

namespace weft {
namespace {

using Names = std::vector<std::string>;

// Any graph may come out, irreducible or with unreachable blocks. Most jumps go
// forward, and most arguments count, so that there is something to prove.
class CfgWriter {
 public:
  explicit CfgWriter(int seed) : dice_(seed), graph_(dice_.Between(3, 8)) {
    const int count = static_cast<int>(graph_.size());
    for (int at = 0; at < count; ++at) {
      Names& params = params_.emplace_back();
      for (int left = at == 0 ? 0 : dice_.Pick({0, 0, 1, 1, 2}); left > 0;
           --left) {
        params.push_back(NewName("p"));
      }
      const int jumps = at + 1 == count ? 0 : dice_.Pick({1, 2, 2});
      for (int i = 0; i < jumps; ++i) {
        graph_[at].push_back(
            i == 0 && !dice_.OneIn(4) ? at + 1 : dice_.Between(1, count - 1));
      }
      if (dice_.OneIn(2)) std::ranges::reverse(graph_[at]);
    }
  }

  std::string Text() {
    const Dominance dominance(graph_);
    std::vector<Names> numbers;
    std::vector<Names> buffers;
    std::string text = "kernel @f(a: mut index[n], x: index) { cfg {\n";
    for (int at = 0; at < std::ssize(graph_); ++at) {
      numbers_ = {"x"};
      buffers_ = {"a"};
      for (int above = 0; above < at; ++above) {
        if (!dominance.Dominates(above, at)) continue;
        Append(numbers_, numbers[above]);
        Append(buffers_, buffers[above]);
      }
      const auto inherited_numbers = std::ssize(numbers_);
      const auto inherited_buffers = std::ssize(buffers_);
      text += BlockText(at);
      numbers.emplace_back(numbers_.begin() + inherited_numbers,
                           numbers_.end());
      buffers.emplace_back(buffers_.begin() + inherited_buffers,
                           buffers_.end());
    }
    return text + "} }\n";
  }

 private:
  static void Append(Names& names, const Names& more) {
    names.insert(names.end(), more.begin(), more.end());
  }

  std::string NewName(const char* prefix) {
    return absl::StrCat(prefix, names_++);
  }

  std::string BlockText(int at) {
    Append(numbers_, params_[at]);
    std::string text = absl::StrCat("^b", at);
    if (!params_[at].empty()) {
      absl::StrAppend(&text, "(", absl::StrJoin(params_[at], ": index, "),
                      ": index)");
    }
    text += ":\n";
    for (int left = dice_.Below(3); left > 0; --left)
      text += Statement() + "\n";
    const std::vector<int>& next = graph_[at];
    if (next.empty()) return text;
    const std::string first = JumpTo(next[0]);
    if (next.size() == 1) return absl::StrCat(text, "goto ", first, "\n");
    const std::string second = JumpTo(next[1]);
    return absl::StrCat(text, "branch ", Condition(), ", ", first, ", ", second,
                        "\n");
  }

  std::string Statement() {
    const int choice = dice_.Below(12);
    if (choice == 0) return absl::StrCat("assert ", Condition(), ", \"stops\"");
    if (choice == 1) {
      return absl::StrCat("alloc ", buffers_.emplace_back(NewName("t")),
                          ": index[n]");
    }
    const std::string value = dice_.OneIn(2) ? Element() : Number();
    if (choice > 4) return absl::StrCat(Element(), " = ", value);
    return absl::StrCat("let ", numbers_.emplace_back(NewName("v")), " = ",
                        value);
  }

  std::string JumpTo(int to) {
    Names args;
    for (const std::string& param : params_[to]) {
      const bool counts =
          std::ranges::count(numbers_, param) > 0 && !dice_.OneIn(4);
      args.push_back(counts
                         ? param + dice_.Pick({" + 1", " + 1", " + 2", " - 1"})
                     : dice_.OneIn(2) ? dice_.Pick({"0", "0", "1", "n - 1"})
                     : dice_.OneIn(5) ? Element()
                                      : Number());
    }
    return args.empty()
               ? absl::StrCat("^b", to)
               : absl::StrCat("^b", to, "(", absl::StrJoin(args, ", "), ")");
  }

  std::string Condition() {
    const std::string value = dice_.OneIn(8) ? Element() : Number();
    if (dice_.OneIn(6)) return absl::StrCat(value, " >= 0 && ", value, " < n");
    if (dice_.OneIn(8)) return absl::StrCat(value, " < ", Number());
    return value + dice_.Pick({" < n", " < n", " >= n", " <= n", " != n",
                               " >= 0", " < 0", " > 0"});
  }

  std::string Number() {
    const std::string name =
        dice_.OneIn(3) ? dice_.Pick(numbers_) : numbers_.back();
    return dice_.OneIn(4) ? name + dice_.Pick({" + 1", " + 1", " - 1", " * 2"})
                          : name;
  }

  std::string Element() {
    const std::string buffer = dice_.Pick(buffers_);
    return absl::StrCat(buffer, "[", dice_.OneIn(8) ? "0" : Number(), "]");
  }

  Dice dice_;
  Successors graph_;
  std::vector<Names> params_;
  // What the block at hand may name.
  Names numbers_;
  Names buffers_;
  int names_ = 0;
};

// Unlike the interpreter, it wraps as compiled code does, and goes on after a
// subscript that is out of range.
class Execution {
 public:
  // Where an access was out of range although it has no check.
  Node unchecked;
  // The pairs of accesses that touched one element in this order, one writing.
  std::set<std::pair<const void*, const void*>> dependences;
  std::set<const void*> accesses;
  bool has_wrapped = false;

  Execution(const Function& kernel, Dice& dice) : dice_(dice) {
    size_ = values_[DimsOf(kernel.params()[0])[0]] = dice.Below(5);
    values_[kernel.params()[1]] = Data();
    const List<BasicBlock> blocks = kernel.body().As<Cfg>().blocks();
    const BasicBlock* block = blocks.data();
    for (int left = 24; left > 0; --left) {
      const Jump jump = Run(block->body());
      if (!jump) break;
      std::vector<int64_t> args;
      for (const Expr& arg : jump.args()) args.push_back(ValueOf(arg));
      block = std::ranges::find(blocks, jump.label(), &BasicBlock::label);
      for (size_t i = 0; i < args.size(); ++i)
        values_[block->params()[i]] = args[i];
    }
  }

 private:
  struct Element {
    int64_t value;
    std::vector<Node> accesses = {};
  };

  int64_t Data() {
    return dice_.OneIn(8)
               ? dice_.Pick<int64_t>({INT64_MAX, INT64_MIN, INT64_MAX / 2 + 1})
               : dice_.Between(-1, 4);
  }

  // Null if the run ends.
  Jump Run(const Stmt& body) {
    for (const Stmt& stmt : StatementsOf(body)) {
      if (const auto* let = stmt.TryAs<Let>()) {
        const int64_t value = ValueOf(let->value());
        values_[let->var()] = value;
      } else if (const auto* alloc = stmt.TryAs<Alloc>()) {
        values_[alloc->buffer()] = ++allocations_;
      } else if (const auto* store = stmt.TryAs<Store>()) {
        const int64_t value = ValueOf(store->value());
        Touch(*store).value = value;
      } else if (const auto* check = stmt.TryAs<Assert>()) {
        if (ValueOf(check->condition()) == 0) break;
      } else if (const auto* branch = stmt.TryAs<Branch>()) {
        return ValueOf(branch->condition()) != 0 ? branch->if_true()
                                                 : branch->if_false();
      } else {
        return stmt.As<Jump>();
      }
    }
    return {};
  }

  int64_t ValueOf(const Expr& expr) {
    if (expr.Is<Var>()) return values_.at(expr);
    if (expr.Is<IntConst>()) return expr.As<IntConst>().value();
    if (expr.Is<Load>()) return Touch(expr.As<Load>()).value;
    const Scalar a = {.i = ValueOf(expr.children()[0].As<Expr>())};
    if (expr.Is<Checked>() || (expr.Is<Logical>() && a.i == 0)) return a.i;
    const Scalar b = {.i = ValueOf(expr.children()[1].As<Expr>())};
    if (const auto exact = ApplyOperator(expr, {a, b})) return exact->i;
    has_wrapped = true;
    return ApplyBinary(expr.As<Binary>().op(), DType::kIndex, a, b).i;
  }

  template <class LoadOrStore>
  Element& Touch(const LoadOrStore& access) {
    const Expr& subscript = access.indices()[0];
    const int64_t index = ValueOf(subscript);
    if ((index < 0 || index >= size_) && !subscript.Is<Checked>())
      unchecked = access;
    Element& element =
        memory_.try_emplace({values_[access.buffer()], index}, Element{Data()})
            .first->second;
    for (const Node& earlier : element.accesses) {
      if (earlier.Is<Store>() || access.template Is<Store>()) {
        dependences.emplace(earlier.address(), access.address());
      }
    }
    element.accesses.push_back(access);
    accesses.insert(access.address());
    return element;
  }

  Dice& dice_;
  int64_t size_ = 0;
  int64_t allocations_ = 0;
  // A buffer's value tells its allocations apart.
  absl::flat_hash_map<Expr, int64_t> values_;
  std::map<std::pair<int64_t, int64_t>, Element> memory_;
};

TEST(RandomCfgsTest, BoundsAndDependencesCoverWhatRunningShows) {
  const char* const more = std::getenv("WEFT_RANDOM_PROGRAMS");
  const int programs = more != nullptr ? std::stoi(more) : 400;
  int proved = 0;
  int ruled_out = 0;
  size_t seen = 0;
  for (int seed = 0; seed < programs; ++seed) {
    const Function kernel =
        CheckBounds(ParseFunction(CfgWriter(seed).Text()), {});
    Surroundings around(kernel);
    const Accesses accesses = CollectAccesses(kernel.body(), around);
    std::set<std::pair<const void*, const void*>> reported;
    std::set<const void*> run;
    for (const Access& source : accesses.list) {
      for (const Access& sink : accesses.list) {
        if (DependencesBetween(source, sink, around).empty()) continue;
        reported.emplace(source.node.address(), sink.node.address());
      }
    }
    Dice dice(seed);
    for (int trial = 0; trial < 40; ++trial) {
      const Execution execution(kernel, dice);
      ASSERT_FALSE(execution.unchecked)
          << "seed " << seed << ": " << Print(execution.unchecked)
          << Print(kernel);
      // Dependences may assume that `index` does not overflow.
      if (execution.has_wrapped) continue;
      ASSERT_TRUE(std::ranges::includes(reported, execution.dependences))
          << "seed " << seed << "\n"
          << Print(kernel);
      seen += execution.dependences.size();
      run.insert(execution.accesses.begin(), execution.accesses.end());
    }
    for (const Access& access : accesses.list) {
      const void* const address = access.node.address();
      if (!run.contains(address)) continue;
      proved += access.node.children()[1].Is<Checked>() ? 0 : 1;
      ruled_out +=
          access.is_write && !reported.contains({address, address}) ? 1 : 0;
    }
  }
  // Only accesses that ran are counted, since anything holds of the others.
  EXPECT_GT(proved, programs / 10);
  EXPECT_GT(ruled_out, programs / 4);
  EXPECT_GT(seen, programs * 10);
}

}  // namespace
}  // namespace weft
