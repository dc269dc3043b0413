// Walks decision trees. A walk is a chain of dependent loads, and a branch on
// its comparisons would be mispredicted half of the time. So eight walks go
// side by side, and none of them branches:
//
//   while any walk has moved {
//     for each walk { at = first_child[at] + !(x[row, feature[at]] <= threshold[at]) }
//   }
//
// A leaf leads to itself. Children stand before their parents, so a walk that
// moves makes the sum of the positions fall.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ir/op.h"
#include "ops/type_rules.h"
#include "runtime/status_macros.h"

namespace weft {
namespace {

constexpr int64_t kWalks = 8;

// A block of rows goes through a group of trees while those are in the cache.
constexpr std::string_view kWalkTrees = R"(
kernel @walk_trees(x: $T[n, features], links: i32[nodes, 2], thresholds: $T[nodes], leaves: i32[nodes],
                   values: $V[count, $WIDTH], roots: i32[forests, groups, $TREES],
                   out: mut f64[n, forests, $WIDTH]) {
  for block in 0..ceildiv(n, 128) parallel {
    alloc at: index[$WALKS]
    alloc moves: bool[]
    let first = block * 128
    let end = min(first + 128, n)
    for forest in 0..forests {
      for i in first..end { for w in 0..$WIDTH { out[i, forest, w] = $NEUTRAL } }
      for group in 0..groups {
        for i in first..end step $ROWS {
          $START
          moves[] = true
          while moves[] {
            $STEP
            moves[] = $AFTER < $BEFORE
          }
          $FINISH
        }
      }
    }
  }
})";

// Walk # is that of the row `i + $ROW` through the tree $TREE of the group.
constexpr std::string_view kStart = R"(
  let row# = min(i + $ROW, end - 1)
  at[#] = index(roots[forest, group, $TREE])
)";
constexpr std::string_view kStep = R"(
  let node# = checked(at[#], nodes)
  let value# = x[row#, checked(index(links[node#, 0]), features)]
  at[#] = index(links[node#, 1]) + index(!(value# <= thresholds[node#]))
)";
constexpr std::string_view kLeaf = R"(
  let leaf# = checked(index(leaves[checked(at[#], nodes)]), count)
)";

std::string Combined(std::string_view with, const std::string& a,
                     const std::string& b) {
  return with == "add" ? absl::StrCat("(", a, " + ", b, ")")
                       : absl::StrCat(with, "(", a, ", ", b, ")");
}

// In pairs, so that the additions do not wait for each other.
std::string ValuesOfWalks(std::string_view with, int64_t first, int64_t count) {
  if (count == 1) return absl::StrCat("f64(values[leaf", first, ", w])");
  return Combined(
      with, ValuesOfWalks(with, first, count / 2),
      ValuesOfWalks(with, first + (count / 2), count - (count / 2)));
}

std::string WalkTreesKernel(const OpCall& call) {
  const std::string with = call.Text("with");
  const int64_t trees = *AsInt(call.dims(5)[2]);
  const int64_t rows = kWalks / trees;
  const auto for_each_walk = [&](std::string_view text,
                                 std::string_view between = "") {
    std::vector<std::string> copies;
    for (int64_t walk = 0; walk < rows * trees; ++walk) {
      copies.push_back(
          absl::StrReplaceAll(text, {{"#", absl::StrCat(walk)},
                                     {"$ROW", absl::StrCat(walk / trees)},
                                     {"$TREE", absl::StrCat(walk % trees)}}));
    }
    return absl::StrJoin(copies, between);
  };
  const std::string width = absl::StrCat(*AsInt(call.dims(4)[1]));
  std::string finish = for_each_walk(kLeaf);
  for (int64_t row = 0; row < rows; ++row) {
    const std::string total = absl::StrCat("out[i + ", row, ", forest, w]");
    absl::StrAppend(
        &finish, "if i + ", row, " < end { for w in 0..", width, " { ", total,
        " = ", Combined(with, total, ValuesOfWalks(with, row * trees, trees)),
        " } }\n");
  }
  return absl::StrReplaceAll(kWalkTrees,
                             {{"$T", DTypeName(call.dtype(0))},
                              {"$V", DTypeName(call.dtype(4))},
                              {"$WIDTH", width},
                              {"$TREES", absl::StrCat(trees)},
                              {"$ROWS", absl::StrCat(rows)},
                              {"$WALKS", absl::StrCat(rows * trees)},
                              {"$NEUTRAL", with == "add"   ? "0"
                                           : with == "min" ? "inf"
                                                           : "-inf"},
                              {"$START", for_each_walk(kStart)},
                              {"$STEP", for_each_walk(kStep)},
                              {"$AFTER", for_each_walk("at[#]", " + ")},
                              {"$BEFORE", for_each_walk("node#", " + ")},
                              {"$FINISH", finish}});
}

absl::StatusOr<Type> InferWalkTrees(const OpCall& call) {
  const Expr any;
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(0), Domain::kFloats));
  WEFT_RETURN_IF_ERROR(CheckDomain(call.dtype(4), Domain::kFloats));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 0, call.dtype(0), {any, any}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 1, DType::kI32, {any, Index(2)}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 2, call.dtype(0), {call.dims(1)[0]}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 3, DType::kI32, {call.dims(1)[0]}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 4, call.dtype(4), {any, any}));
  WEFT_RETURN_IF_ERROR(CheckOperand(call, 5, DType::kI32, {any, any, any}));
  const int64_t trees = AsInt(call.dims(5)[2]).value_or(0);
  if (trees < 1 || trees > kWalks || !AsInt(call.dims(4)[1]))
    return Refuse("a group must have 1 to ", kWalks,
                  " trees, and a leaf a known number of values");
  if (const std::string with = call.Text("with");
      with != "add" && with != "min" && with != "max")
    return Refuse(R"(`with` must be "add", "min" or "max")");
  return ResultType(DType::kF64,
                    {call.dims(0)[0], call.dims(5)[0], call.dims(4)[1]});
}

const bool kRegistered = RegisterOps({
    {.name = "walk_trees",
     .summary =
         "For each row of x and each forest of [forests, groups, trees] roots, "
         "combines the values of the leaves that the row reaches, in f64.",
     .pattern = OpPattern::kSequential,
     .operands =
         {{"x"}, {"links"}, {"thresholds"}, {"leaves"}, {"values"}, {"roots"}},
     .attributes = {{"with", AttributeKind::kString, String("add")}},
     .infer = InferWalkTrees,
     .kernel = WalkTreesKernel,
     .takes_subscripts = true},
});

}  // namespace
}  // namespace weft
