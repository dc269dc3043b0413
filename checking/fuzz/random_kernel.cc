#include "checking/fuzz/random_kernel.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "checking/fuzz/random_exprs.h"

namespace weft {
namespace {

using absl::StrAppend;
using absl::StrCat;
using absl::Substitute;

class KernelWriter {
 public:
  explicit KernelWriter(Dice& dice) : dice_(dice), exprs_(dice) {}

  std::string Write() {
    helper_ = exprs_.AnyDType();
    exprs_.variables = {{"x", helper_}, {"k", DType::kIndex}};
    exprs_.buffers = {{"t", DType::kI32, "4"}};
    const std::string stored = exprs_.Scalar(DType::kI32, 2);
    std::string text = Substitute(
        "kernel @helper(x: $0, k: index, t: mut i32[4]) -> $0 with(private = "
        "true) {\n"
        "t[floormod(k, 4)] = $1\nreturn $2\n}\n",
        DTypeName(helper_), stored, exprs_.Scalar(helper_, 1));

    exprs_.variables = {{"n", DType::kIndex}};
    exprs_.buffers = {{"out", exprs_.AnyDType(), "8"},
                      {"tally", DType::kI32, "4"},
                      {"a", exprs_.AnyDType(), "n"}};
    result_ = exprs_.AnyDType();
    StrAppend(
        &text,
        Substitute("kernel @main(out: mut $0[8], tally: mut i32[4], a: $1[n]",
                   DTypeName(exprs_.buffers[0].dtype),
                   DTypeName(exprs_.buffers[2].dtype)));
    for (const DType dtype :
         {DType::kIndex, result_, exprs_.AnyDType(), exprs_.AnyDType()}) {
      StrAppend(&text, ", ", Define(dtype), ": ", DTypeName(dtype));
    }
    StrAppend(&text, ") -> ", DTypeName(result_), " {\n",
              dice_.OneIn(4) ? "" : "if n == 0 { return ");
    if (text.back() == ' ') StrAppend(&text, exprs_.Constant(result_), " }\n");
    for (int left = dice_.Between(1, 4); left > 0; --left) text += Statement(2);
    return StrCat(text, "return ", exprs_.Scalar(result_, 3), "\n}\n");
  }

 private:
  std::string Define(DType dtype) {
    exprs_.variables.push_back({exprs_.NewName(), dtype});
    return exprs_.variables.back().name;
  }

  // The body of a region that defines the variables from `mark` on.
  std::string Body(int depth, size_t mark) {
    std::string text;
    for (int left = dice_.Pick({0, 1, 1, 1, 2, 2, 3}); left > 0; --left) {
      text += Statement(depth - 1);
    }
    exprs_.variables.resize(mark);
    return text;
  }
  std::string Body(int depth) { return Body(depth, exprs_.variables.size()); }

  std::string Bound() {
    return dice_.OneIn(3) ? Substitute("floormod($0, 5)", exprs_.Subscript(1))
                          : dice_.Pick({"0", "1", "2", "3", "4", "7", "n", "n",
                                        "n + 1", "n - 1"});
  }

  std::string CountedLoop(int depth) {
    const std::string begin = dice_.OneIn(2) ? "0" : Bound();
    const std::string end = dice_.OneIn(6) ? StrCat(begin, " + 1") : Bound();
    const int step = dice_.Pick({1, 1, 1, 2, 4});
    const size_t mark = exprs_.variables.size();
    const std::string var = Define(DType::kIndex);
    return Substitute("for $0 in $1..$2 step $3 {\n$4}\n", var, begin, end,
                      step, Body(depth, mark));
  }

  std::string GeneralLoop(int depth) {
    const DType dtype = dice_.Pick({DType::kIndex, DType::kI8, DType::kI32});
    const std::string first = Bound();
    const std::string limit = Bound();
    const bool ascends = dice_.OneIn(2);
    const std::string test = StrCat(ascends ? "<" : ">", dice_.Pick({"", "="}));
    const std::string next = StrCat(ascends ? "+ " : "- ", dice_.Between(1, 3));
    const size_t mark = exprs_.variables.size();
    const std::string var = Define(dtype);
    return Substitute("for $0: $1 = $1($2); $0 $3 $1($4); $0 $5 {\n$6}\n", var,
                      DTypeName(dtype), first, test, limit, next,
                      Body(depth, mark));
  }

  // Each block is passed a count of the jumps so far, which bounds those that
  // go back. Some blocks only jump on, and some are never reached.
  std::string Graph(int depth) {
    const int blocks = dice_.Between(1, 5);
    const std::string label = exprs_.NewName();
    std::string text = "cfg {\n";
    std::vector<bool> counts(blocks + 1);
    for (int i = 1; i < blocks; ++i) counts[i] = !dice_.OneIn(3);
    for (int i = 0; i < blocks; ++i) {
      const size_t mark = exprs_.variables.size();
      const std::string count = counts[i] ? Define(DType::kIndex) : "9";
      const auto jump = [&](int target) {
        return StrCat("^", label, "_", target,
                      counts[target] ? StrCat("(", count, " + 1)") : "");
      };
      StrAppend(&text, "^", label, "_", i,
                counts[i] ? StrCat("(", count, ": index)") : "", ":\n");
      const std::string condition = exprs_.Scalar(DType::kBool, 1);
      text += Body(depth, mark);
      const std::string onward = jump(dice_.Between(i + 1, blocks));
      const int other = dice_.Between(1, blocks);
      if (dice_.OneIn(2)) {
        StrAppend(&text, "goto ", onward, "\n");
      } else {
        StrAppend(&text, "branch ", other > i ? condition : count + " < 4",
                  ", ", jump(other), ", ", onward, "\n");
      }
    }
    return StrCat(text, "^", label, "_", blocks, ":\n}\n");
  }

  std::string Simple() {
    const RandomExprs::Buffer buffer = exprs_.buffers[dice_.Below(2)];
    switch (dice_.Below(24)) {
      case 0:
        return Substitute("assert $0 || n > 1, \"no\"\n",
                          exprs_.Scalar(DType::kBool, 1));
      case 1: {
        const std::string condition = exprs_.Scalar(DType::kBool, 2);
        return Substitute("if $0 { return $1; tally[0] = 1 }\n", condition,
                          exprs_.Scalar(result_, 1));
      }
      case 2: {
        const std::string value = exprs_.Scalar(helper_, 1);
        const std::string call =
            Substitute("@helper($0, $1, tally)", value, exprs_.Subscript(1));
        return Substitute(dice_.Pick({"let $0 = $1\n", "let $0 = min($1, $1)\n",
                                      "let $0 = select(false, $1, $1)\n"}),
                          Define(helper_), call);
      }
      case 3:
      case 4: {
        const std::string value = exprs_.Vector(buffer.dtype, 2);
        return Substitute("$0[ramp(0, 1, 4) where $1] = $2\n", buffer.name,
                          exprs_.Vector(DType::kBool, dice_.Below(2)), value);
      }
      default:
        break;
    }
    if (dice_.OneIn(2)) {
      const std::string element = exprs_.Element(buffer, 2);
      return Substitute("$0 = $1\n", element, exprs_.Scalar(buffer.dtype, 3));
    }
    const DType dtype = exprs_.AnyDType();
    const std::string value = exprs_.Scalar(dtype, dice_.Below(3));
    return Substitute("let $0 = $1\n", Define(dtype), value);
  }

  std::string Statement(int depth) {
    switch (depth <= 0 ? -1 : dice_.Below(14)) {
      case 0:
      case 1:
      case 2:
        return CountedLoop(depth);
      case 3:
        return GeneralLoop(depth);
      case 4:
      case 5:
      case 6: {
        const std::string condition = exprs_.Scalar(DType::kBool, 2);
        const std::string first = Body(depth);
        const std::string second = dice_.OneIn(2)   ? ""
                                   : dice_.OneIn(5) ? first
                                                    : Body(depth);
        return Substitute("if $0 {\n$1} else {\n$2}\n", condition, first,
                          second);
      }
      case 7: {
        const std::string_view head =
            dice_.Pick({"", "with(note = 1) ", "while false "});
        return Substitute("$0{\n$1}\n", head, Body(depth));
      }
      case 8:
        return Graph(depth);
      default:
        return Simple();
    }
  }

  Dice& dice_;
  RandomExprs exprs_;
  DType helper_ = DType::kIndex;
  DType result_ = DType::kIndex;
};

}  // namespace

std::string RandomKernel(Dice& dice) { return KernelWriter(dice).Write(); }

}  // namespace weft
