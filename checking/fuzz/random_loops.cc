#include "checking/fuzz/random_loops.h"

#include <type_traits>
#include <vector>

#include "absl/strings/str_cat.h"

namespace weft {
namespace {

// Loop variables stay in [-1, 8], and so subscripts in [0, 48).
class LoopWriter {
 public:
  LoopWriter(Dice& dice, bool is_affine) : dice_(dice), is_affine_(is_affine) {}

  std::string Kernel() {
    std::string text =
        is_affine_
            ? "kernel @main(a: mut i32[48, 48], b: mut i32[48], r: i32[48]) {\n"
            : "map @ends(i)[n] = (i, n)\nkernel @main(a: mut i32[48, 48], b: "
              "mut i32[48], r: i32[48], s: "
              "mut i32[n], k: index) {\n";
    text += "view flat: i32[2304] = a\nview tail: i32[48] = a at 816\n";
    for (int nests = dice_.Between(1, is_affine_ ? 2 : 3); nests > 0; --nests) {
      text += !is_affine_ && dice_.OneIn(4) ? ProducerAndConsumer() : Loop();
    }
    return text + "}\n";
  }

 private:
  // Pieces are made one at a time, since arguments have no order.
  template <class... Makers>
  std::string Join(Makers... makers) {
    std::string text;
    const auto append = [&](auto maker) {
      if constexpr (std::is_member_function_pointer_v<decltype(maker)>) {
        text += (this->*maker)();
      } else {
        absl::StrAppend(&text, maker);
      }
    };
    (append(makers), ...);
    return text;
  }
  using Self = LoopWriter;

  std::string Variable() { return vars_.empty() ? "1" : dice_.Pick(vars_); }
  std::string Offset() {
    return absl::StrCat(dice_.OneIn(2) ? 17 : dice_.Between(16, 19));
  }

  std::string Subscript() {
    switch (dice_.Below(is_affine_ ? 14 : 16)) {
      case 0:
        return Offset();
      case 1:
        return Join(&Self::Offset, " - ", &Self::Variable);
      case 2:
        return Join(&Self::Offset, " + 2 * ", &Self::Variable);
      case 3:
        return Join(&Self::Offset, " + ", &Self::Variable, " + ",
                    &Self::Variable);
      case 4:
        return Join(&Self::Offset,
                    dice_.Pick({" + floordiv(", " + floormod(", " + ceildiv(",
                                " + min("}),
                    &Self::Variable, ", 3)");
      case 5:
        return Join(&Self::Offset, " + ", &Self::Variable,
                    dice_.Pick({" / 2", " % 2", " / -2"}));
      case 14:
        return Join("floormod(index(r[", &Self::Variable, " + 1]), 4) + ",
                    &Self::Offset);
      case 15:
        return Join(&Self::Variable, dice_.OneIn(8) ? " + 44" : " + 17 + k");
      default:
        return Join(&Self::Variable, " + ", &Self::Offset);
    }
  }

  std::string Element() {
    switch (dice_.Below(is_affine_ ? 12 : 13)) {
      case 0:
        return Join("flat[816 + ", &Self::Subscript, "]");
      case 1:
        return Join("tail[", &Self::Subscript, "]");
      case 2:
      case 3:
      case 4:
      case 5:
        return Join("b[", &Self::Subscript, "]");
      case 12:
        return Join("s[floormod(", &Self::Variable, ", n)]");
      default:
        return Join("a[", &Self::Subscript, ", ", &Self::Subscript, "]");
    }
  }

  std::string Term() {
    switch (dice_.Below(is_affine_ ? 5 : 7)) {
      case 0:
      case 1:
        return Join("r[", &Self::Subscript, "]");
      case 2:
        return Join("i32(", &Self::Variable, ")");
      case 5:
        return locals_.empty() ? "3" : dice_.Pick(locals_);
      case 6:
        return Join("reduce(z in 0..3, init = i32(1)) { b[z + ",
                    &Self::Subscript, "] }");
      default:
        return Element();
    }
  }
  std::string Value() {
    return dice_.OneIn(4) ? Term()
                          : Join(&Self::Term, " * i32(3) + ", &Self::Term);
  }

  std::string Condition() {
    if (!is_affine_ && dice_.OneIn(2)) return Join(&Self::Term, " > i32(0)");
    return Join(&Self::Variable,
                dice_.Pick({" < ", " == ", " != ", " % 2 == ", " + 1 >= "}),
                dice_.OneIn(2) ? Variable() : "1");
  }

  std::string Statement() {
    switch (dice_.Below(is_affine_ ? 6 : 11)) {
      case 0:
        return Join("if ", &Self::Condition, " {\n", &Self::Body,
                    dice_.OneIn(2) ? "} else {\n" + Body() : "", "}\n");
      case 1:
      case 6: {
        const std::string element = Element();
        return Join(element, " = ", element,
                    dice_.Pick({" + ", " + ", " - ", " * "}), &Self::Term,
                    "\n");
      }
      case 7:
        return WithLocal();
      case 8:
        return dice_.OneIn(4)
                   ? Join("assert ", &Self::Variable, " < 7, \"large\"\n")
                   : Loop();
      default:
        return Join(&Self::Element, " = ", &Self::Value, "\n");
    }
  }

  std::string WithLocal() {
    const std::string name = absl::StrCat("t", names_++);
    std::string text = dice_.OneIn(2)
                           ? Join("let ", name, ": i32 = ", &Self::Value, "\n")
                           : Join("alloc ", name, ": i32[1]\n", name,
                                  "[0] = ", &Self::Value, "\n");
    const std::string local = text.starts_with("let") ? name : name + "[0]";
    if (local != name) {
      text += Header();
      text += Join(local, " = ", local, " + ", &Self::Term, "\n}\n");
      vars_.pop_back();
    }
    locals_.push_back(local);
    text += Join(&Self::Element, " = ", local, " + ", &Self::Term, "\n");
    if (dice_.OneIn(2)) text += Statement();
    locals_.pop_back();
    return text;
  }

  std::string Body() {
    if (++depth_ > 5) return --depth_, "";
    std::string text;
    for (int count = dice_.Pick({1, 1, 1, 2, 3}); count > 0; --count) {
      text +=
          vars_.size() < 3 && dice_.Below(4) > static_cast<int>(vars_.size())
              ? Loop()
              : Statement();
    }
    --depth_;
    return text;
  }

  // Leaves its variable in scope.
  std::string Header() {
    const std::string name = absl::StrCat("i", names_++);
    const std::string begin =
        dice_.OneIn(6) ? Variable() : dice_.Pick({"0", "0", "0", "1", "-1"});
    std::string end = dice_.OneIn(6)
                          ? Variable()
                          : dice_.Pick({"5", "5", "4", "8", "1", "0"});
    if (!is_affine_ && dice_.OneIn(3)) {
      end =
          dice_.Pick({"min(n, 8)", "min(n, 8)", "min(n, 8)", "min(@ends(8, n))",
                      "min(k, 8)", "floormod(index(b[17]), 6)"});
    }
    vars_.push_back(name);
    return Join("for ", name, " in ", begin, "..", end,
                dice_.Pick({"", "", "", "", " step 2", " step 3"}), " {\n");
  }

  std::string Loop() {
    std::string text = Join(&Self::Header, &Self::Body, "}\n");
    vars_.pop_back();
    return text;
  }

  std::string ProducerAndConsumer() {
    const std::string name = absl::StrCat("p", names_++);
    vars_ = {"u", "v"};
    std::string text =
        Join(dice_.OneIn(4) ? "realize " + name + ": i32[12, 12] at [-1, 0]"
                            : "alloc " + name + ": i32[12, 12]",
             "\nfor u in 0..9 {\nfor v in 0..9 {\n", name,
             "[u + 1, v] = ", dice_.OneIn(3) ? Value() : "r[u] * 2 + r[v + 9]",
             "\n}\n}\n");
    vars_.clear();
    text += Join(&Self::Header, &Self::Header);
    const auto read = [&] {
      return Join(
          name, "[", vars_[0], dice_.Pick({" + 2", " + 2", " / 2 + 2"}), ", ",
          dice_.Pick({vars_[1] + " + 1", vars_[1] + " + 1", std::string("3")}),
          "]");
    };
    text += Join(&Self::Element, " = ", read());
    if (dice_.OneIn(2)) text += " + " + read();
    vars_.clear();
    return text + "\n}\n}\n";
  }

  Dice& dice_;
  bool is_affine_;
  std::vector<std::string> vars_;
  std::vector<std::string> locals_;
  int names_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string RandomAffineLoops(Dice& dice) {
  return LoopWriter(dice, /*is_affine=*/true).Kernel();
}

std::string RandomLoops(Dice& dice) {
  return LoopWriter(dice, /*is_affine=*/false).Kernel();
}

}  // namespace weft
