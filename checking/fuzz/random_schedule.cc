#include "checking/fuzz/random_schedule.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "ir/walk.h"
#include "transforms/hand/schedule.h"
#include "transforms/schedule/plan.h"

namespace weft {
namespace {

constexpr std::array kStages = {
    R"(kernel @main(a: $T[$N, $K], b: $T[$K, $M], c: mut $T[$N, $M]) {
  for i in 0..$N { for j in 0..$M {
    c[i, j] = max(reduce(k in 0..$K, init = $T(0)) { a[i, k] * b[k, j] }, $T(1))
  } }
})",
    R"(kernel @main(a: $T[$N, $K], b: $T[$K, $M], c: mut $T[$N, $M]) {
  for i in 0..$N { for j in 0..$M {
    c[i, j] = 0
    for k in 0..$K { c[i, j] = c[i, j] + a[i, k] * b[k, j] }
  } }
})",
    R"(kernel @main(a: $T[$N, 3, $K], y: mut $T[$N]) {
  for i in 0..$N {
    y[i] = reduce(p in 0..3, k in 0..$K, init = $T(2), with = $F) { a[i, p, k] }
  }
})",
    R"(kernel @main(a: $T[$N, $M], c: mut $T[$N, $M]) {
  alloc t: $T[$N, $M]
  for y in 0..$N { for x in 1..$M { t[y, x] = a[y, x - 1] + $S[y, x] } }
  for v in 1..$N - 1 { for u in 1..$M { c[v, u] = t[v - 1, u] - t[v + 1, u] } }
})",
    R"(kernel @main(a: $T[$N, $K], c: mut $T[$N, $M]) {
  alloc t: $T[$N, $M]
  for y in 0..$N { for x in 0..$M { t[y, x] = a[y, x] * $S[y, x] } }
  for v in 0..$N { for u in 0..$M {
    c[v, u] = reduce(d in 0..3, init = $T(0)) { t[v, min(u + d, $M - 1)] }
  } }
})"};

std::string RandomStep(Dice& dice, List<std::string> loops,
                       List<std::string> buffers) {
  // Neighbours in the text are the likeliest to be nested.
  const size_t at = dice.Below(loops.size());
  const std::string& loop = loops[at];
  const std::string& next = loops[(at + 1) % loops.size()];
  const std::string& third = loops[(at + 2 + dice.Below(2)) % loops.size()];
  const std::string buffer = dice.Pick(buffers);
  const int factor = dice.Pick({1, 2, 3, 4, 4, 8});
  switch (dice.Below(14)) {
    case 0:
    case 1:
      return absl::StrCat("split(", loop, ", ", factor, ")");
    case 2:
    case 3:
      return absl::StrCat("reorder(", next, ", ", loop, ")");
    case 4:
      return absl::StrCat("reorder(", third, ", ", loop, ", ", next, ")");
    case 5:
      return absl::StrCat("fuse(", loop, ", ", next, ")");
    case 6:
      return absl::StrCat("unroll(", loop, ", ", std::min(factor, 3), ")");
    case 7:
      return absl::StrCat("vectorize(", loop, ", ", factor, ")");
    case 8:
      return absl::StrCat(dice.Pick({"unroll(", "vectorize("}), loop, ")");
    case 9:
      return absl::StrCat("parallel(", loop, ")");
    case 10:
      return absl::StrCat("stage(", buffer, ", ", loop,
                          dice.OneIn(4) ? ", 2)" : ")");
    case 11:
      return absl::StrCat("rfactor(", loop, ", ", factor, ")");
    default:
      return absl::StrCat("compute_at(", buffers.back(), ", ", loop, ")");
  }
}

void Edit(Plan& plan, Dice& dice) {
  switch (dice.Below(8)) {
    case 0:
      plan.tile_rows = dice.Between(0, 9);
      break;
    case 1:
      plan.tile_columns = plan.lanes * dice.Between(0, 4);
      break;
    case 2:
      plan.*dice.Pick({&Plan::m_block, &Plan::n_block}) = dice.Between(0, 5);
      break;
    case 3:
      plan.k_block = dice.Pick({0, 1, 3, 16, 300});
      break;
    case 4:
      plan.b = static_cast<Source>(dice.Below(5));
      break;
    case 5: {
      const int value = dice.Pick({0, 2, 3, 8, 64});
      plan.*dice.Pick({&Plan::rfactor, &Plan::rfactor, &Plan::k_part,
                       &Plan::lanes, &Plan::peeled, &Plan::k_unroll}) = value;
      break;
    }
    default:
      plan.*dice.Pick({&Plan::threads, &Plan::prefetches, &Plan::masked,
                       &Plan::splits_rows, &Plan::unrolls_k, &Plan::short_tiles,
                       &Plan::single_row}) ^= true;
  }
}

// Keeps each edit that is accepted. False if the kernel takes no single plan.
bool GiveRandomPlan(Dice& dice, Schedule& schedule) {
  absl::StatusOr<Plan> plan = ParsePlan(schedule.AutomaticPlan().value_or(""));
  for (int edits = 0; plan.ok() && edits < 6; ++edits) {
    Plan edited = *plan;
    Edit(edited, dice);
    if (edited != *plan && schedule.FollowPlan(PrintPlan(edited)).ok())
      plan = edited;
  }
  return !schedule.Steps().empty();
}

}  // namespace

std::string RandomStages(Dice& dice) {
  const std::string_view text = dice.Pick(kStages);
  const std::string_view type = dice.Pick({"f32", "i32"});
  const std::string_view rows = dice.Pick({"n", "n", "7", "12"});
  const std::string_view columns = dice.Pick({"m", "m", "5", "16"});
  const std::string_view depth = dice.Pick({"l", "l", "9", "16", "520"});
  const std::string_view fold = dice.Pick({"add", "max"});
  // A producer that reads the result must not move into the loop that writes
  // it.
  const std::string_view source = dice.OneIn(4) ? "c" : "a";
  return absl::StrReplaceAll(text, {{"$T", type},
                                    {"$N", rows},
                                    {"$M", columns},
                                    {"$K", depth},
                                    {"$F", fold},
                                    {"$S", source}});
}

std::string RandomSchedule(Dice& dice, const Module& module,
                           const PassContext& context, bool may_plan) {
  const bool wants_plan = may_plan && dice.OneIn(4);
  std::vector<std::string> kernels;
  for (const auto& [name, function] : module.entries()) {
    if (function.is_kernel() && Contains<For>(function) &&
        (!wants_plan || Contains<Reduce>(function) || name == "main"))
      kernels.push_back(name);
  }
  if (kernels.empty()) return "";
  const std::string kernel = dice.Pick(kernels);
  absl::StatusOr<Schedule> schedule = Schedule::Of(module, kernel, context);
  if (!schedule.ok()) return "";

  const bool has_plan = wants_plan && GiveRandomPlan(dice, *schedule);
  std::vector<std::string> buffers;
  Walk(*module.Find(kernel), [&](const Definition& own) {
    if (own.var().type().Is<TensorType>()) buffers.push_back(own.var().name());
  });
  for (int left = dice.Between(2, 12);
       !has_plan && !buffers.empty() && left > 0; --left) {
    const std::vector<std::string> loops = schedule->Loops();
    // A refusal is as good an answer as any.
    if (!loops.empty())
      schedule->Apply(RandomStep(dice, loops, buffers)).IgnoreError();
  }
  return absl::StrCat("apply-schedule(kernel=\"", kernel, "\", steps=\"",
                      absl::StrReplaceAll(schedule->Steps(), {{"\n", "; "}}),
                      "\"), ", "raise-loops, check-bounds, schedule");
}

}  // namespace weft
