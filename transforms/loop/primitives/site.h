// What a loop pass is made of: a traversal of a kernel's statements that knows,
// at each one, what lies around it.

#ifndef WEFT_TRANSFORMS_LOOP_PRIMITIVES_SITE_H_
#define WEFT_TRANSFORMS_LOOP_PRIMITIVES_SITE_H_

#include <functional>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "analysis/loops/surroundings.h"
#include "ir/module.h"
#include "transforms/pass.h"

namespace weft {

class Site : public Surroundings {
 public:
  // Gives a replacement, or null for none.
  using Rule = absl::FunctionRef<Stmt(const Stmt&)>;
  using LoopRule = absl::FunctionRef<Stmt(const For&)>;

  Site(const Function& kernel, PassContext context, bool has_callers = true)
      : Surroundings(kernel),
        context_(std::move(context)),
        has_callers_(has_callers) {}

  // Keeps back the remarks of a transformation that is only being tried.
  class Quiet {
   public:
    explicit Quiet(Site& site)
        : site_(site),
          on_remark_(std::exchange(site.context_.on_remark, nullptr)) {}
    Quiet(const Quiet&) = delete;
    Quiet& operator=(const Quiet&) = delete;
    ~Quiet() { site_.context_.on_remark = std::move(on_remark_); }

   private:
    Site& site_;
    decltype(PassContext::on_remark) on_remark_;
  };

  const PassContext& context() const { return context_; }
  // Says what happened to `loop`. It returns null, for a rule that declines.
  template <class... Pieces>
  Stmt Remark(const For& loop, const Pieces&... pieces) const {
    context_.Remark(loop.span(), "the loop over ", loop.var().name(), " ",
                    pieces...);
    return {};
  }
  // If not, reading an element is an error where copying it is none.
  bool IsSurelyWritten(const Var& buffer) const {
    return !has_callers_ && StorageOf(buffer).is_parameter &&
           !buffer.is_mutable();
  }

  // Applies `rule` to each statement of a sequence, and learns from the result.
  Stmt MapStatements(const Stmt& body, Rule rule);
  // Applies `rule` to each body that `stmt` holds, with what holds in there.
  Stmt MapBodies(const Stmt& stmt, Rule rule);

  // Offers each loop, outermost first, and does not enter a replacement.
  Stmt TopDown(const Stmt& body, LoopRule rule);
  // Offers each loop, after the loops in it were replaced.
  Stmt BottomUp(const Stmt& body, LoopRule rule);

  // Collapses the subscripts and the bounds that a transformation has made.
  Stmt Tidy(Stmt stmt);

 private:
  Stmt Offer(const Stmt& stmt, LoopRule rule);

  PassContext context_;
  bool has_callers_;
};

// Gives a kernel's new body.
using LoopPass = std::function<absl::StatusOr<Stmt>(const Stmt& body, Site&,
                                                    const PassOptions&)>;

// A pass that runs on each kernel, with its affine maps expanded and its
// storage flattened. A kernel that it does not change stays as written.
Pass::Run OnKernels(LoopPass pass);
Pass::Run OnKernels(Stmt (*pass)(const Stmt& body, Site&));

// The option's numbers, which must be in [least, most]. None if it is not
// given.
absl::StatusOr<std::vector<int64_t>> ListOption(const PassOptions& options,
                                                std::string_view name,
                                                int64_t least, int64_t most);
absl::StatusOr<int64_t> NumberOption(const PassOptions& options,
                                     std::string_view name, int64_t otherwise,
                                     int64_t least, int64_t most);

}  // namespace weft

#endif  // WEFT_TRANSFORMS_LOOP_PRIMITIVES_SITE_H_
