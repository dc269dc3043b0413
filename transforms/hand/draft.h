// A kernel in the middle of a schedule, and what the steps share. It is scalar
// code whose loops have marks, which the pass `schedule` carries out.
//
// A name stands for one loop or buffer, and for all the copies that steps have
// made of it.

#ifndef WEFT_TRANSFORMS_HAND_DRAFT_H_
#define WEFT_TRANSFORMS_HAND_DRAFT_H_

#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "ir/module.h"
#include "transforms/loop/primitives/loop_nest.h"
#include "transforms/loop/primitives/site.h"

namespace weft::hand {

template <class... Pieces>
absl::Status Refusal(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

class Draft {
 public:
  // Checks the subscripts, so that the steps may take them to be in range.
  static absl::StatusOr<Draft> Of(const Function& kernel, const Module& module,
                                  const PassContext& context);

  const Function& kernel() const { return kernel_; }
  const PassContext& context() const { return context_; }

  // `wanted`, with a number appended if that is or was a name.
  std::string FreeName(std::string_view wanted) const;
  // Refuses a name that is not free.
  absl::Status Claim(const std::string& name);
  // `made`, which computes `reduce`, with free names for what it adds.
  Stmt WithOwnNames(Stmt made, const Reduce& reduce);

  // Gives a replacement, or null to go on inside.
  using Edit = absl::FunctionRef<absl::StatusOr<Stmt>(const Stmt&, Site&)>;
  using LoopEdit = absl::FunctionRef<absl::StatusOr<Stmt>(const For&, Site&)>;
  // Offers each statement, outermost first.
  absl::Status EditStatements(Edit edit);
  // Refuses a name that no loop has. If it is the axis of a `reduce`, this
  // writes that as loops.
  absl::Status Open(std::string_view name);
  // Opens the loop, and replaces each copy of it.
  absl::Status EditLoops(std::string_view name, LoopEdit edit);

  // Whether each loop can still be what it is marked for.
  absl::Status CheckMarks();

 private:
  Draft(Function kernel, PassContext context)
      : kernel_(std::move(kernel)), context_(std::move(context)) {}

  std::string ClaimFreeName(std::string_view wanted);

  Function kernel_;
  PassContext context_;
  std::set<std::string, std::less<>> names_;
};

// Of loops and of the axes of reductions, in the order of the text.
std::vector<std::string> LoopNames(const Node& code);
bool IsLoopNamed(const Node& node, std::string_view name);
bool HasAxisNamed(const Node& code, std::string_view name);

// Unlike `LoopNest::Build`, it keeps a loop that runs once, which a later step
// may name.
Stmt BuildEveryLoop(const LoopNest& nest);

// The end of a loop over `extent`. It needs no `max(…, 0)`, which would hide
// from the simplifier what holds inside the loop.
Expr Unclamped(const Expr& extent, const Facts& facts);

// The tests that stand around all of a loop's body, as a split leaves them.
struct Guards {
  // Takes them off `body`.
  static Guards TakeFrom(Stmt& body);
  Stmt Around(Stmt body) const;

  std::vector<Expr> tests;
};

}  // namespace weft::hand

#endif  // WEFT_TRANSFORMS_HAND_DRAFT_H_
