#include "analysis/loops/constraints.h"

#include <isl/aff.h>
#include <isl/ctx.h>
#include <isl/ilp.h>
#include <isl/local_space.h>
#include <isl/mat.h>
#include <isl/options.h>
#include <isl/set.h>
#include <isl/space.h>
#include <isl/val.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"

namespace weft {
namespace {

// For one query: some tens of milliseconds.
constexpr uint64_t kMaxOperations = 200'000;

using BasicSet = std::unique_ptr<isl_basic_set, decltype(&isl_basic_set_free)>;

isl_ctx* StartQuery() {
  thread_local const auto context = [] {
    isl_ctx* const made = isl_ctx_alloc();
    isl_options_set_on_error(made, ISL_ON_ERROR_CONTINUE);
    isl_ctx_set_max_operations(made, kMaxOperations);
    return std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)>(made,
                                                             isl_ctx_free);
  }();
  isl_ctx_reset_error(context.get());
  isl_ctx_reset_operations(context.get());
  return context.get();
}

// Tries the alternatives depth first, and gives up a branch once it is empty.
// After an error every isl function takes and gives null.
class Search {
 public:
  explicit Search(const ConstraintSystem& system) : system_(system) {
    Push(system.always);
  }

  isl_ctx* context() const { return context_; }

  // Calls `visit` for each convex piece that has a point, until it returns
  // false. Returns false if isl ran out.
  bool Run(absl::FunctionRef<bool(isl_basic_set*)> visit) {
    Descend(0, visit);
    return isl_ctx_last_error(context_) == isl_error_none;
  }

 private:
  void Push(const Conjunction& constraints) {
    for (const Constraint& constraint : constraints)
      taken_.push_back(&constraint);
  }

  bool Descend(size_t choice, absl::FunctionRef<bool(isl_basic_set*)> visit) {
    const BasicSet set(
        isl_basic_set_from_constraint_matrices(
            isl_space_set_alloc(context_, 0, system_.unknowns), Rows(true),
            Rows(false), isl_dim_cst, isl_dim_set, isl_dim_div, isl_dim_param),
        isl_basic_set_free);
    const isl_bool is_empty = isl_basic_set_is_empty(set.get());
    if (is_empty != isl_bool_false) return is_empty == isl_bool_true;
    if (choice == system_.choices.size()) return visit(set.get());
    const size_t outer = taken_.size();
    return std::ranges::all_of(system_.choices[choice],
                               [&](const Conjunction& alternative) {
                                 taken_.resize(outer);
                                 Push(alternative);
                                 return Descend(choice + 1, visit);
                               });
  }

  isl_mat* Rows(bool are_equalities) const {
    const auto count =
        std::ranges::count(taken_, are_equalities, &Constraint::is_equality);
    const int columns = static_cast<int>(system_.unknowns) + 1;
    isl_mat* matrix = isl_mat_alloc(context_, count, columns);
    int row = 0;
    for (const Constraint* constraint : taken_) {
      if (constraint->is_equality != are_equalities) continue;
      for (int column = 0; column < columns; ++column) {
        const int64_t value =
            column < std::ssize(constraint->sum) ? constraint->sum[column] : 0;
        matrix =
            std::in_range<int>(value)
                ? isl_mat_set_element_si(matrix, row, column,
                                         static_cast<int>(value))
                : isl_mat_set_element_val(matrix, row, column,
                                          isl_val_int_from_si(context_, value));
      }
      ++row;
    }
    return matrix;
  }

  const ConstraintSystem& system_;
  isl_ctx* context_ = StartQuery();
  std::vector<const Constraint*> taken_;
};

std::optional<int64_t> MaximumOver(isl_basic_set* set, const Linear& objective,
                                   isl_ctx* context) {
  isl_aff* sum = isl_aff_zero_on_domain(isl_basic_set_get_local_space(set));
  for (int i = 0; i < std::ssize(objective); ++i) {
    isl_val* const value = isl_val_int_from_si(context, objective[i]);
    sum = i == 0 ? isl_aff_set_constant_val(sum, value)
                 : isl_aff_set_coefficient_val(sum, isl_dim_in, i - 1, value);
  }
  isl_val* const most =
      sum != nullptr ? isl_basic_set_max_val(set, sum) : nullptr;
  const bool fits = isl_val_is_int(most) == isl_bool_true &&
                    isl_val_cmp_si(most, INT64_MAX) < 0 &&
                    isl_val_cmp_si(most, -INT64_MAX) > 0;
  const std::optional<int64_t> result =
      fits ? std::optional(isl_val_get_num_si(most)) : std::nullopt;
  isl_val_free(most);
  isl_aff_free(sum);
  return result;
}

}  // namespace

std::optional<bool> ConstraintSystem::HasSolution() const {
  bool found = false;
  const bool finished = Search(*this).Run([&](isl_basic_set* /*piece*/) {
    found = true;
    return false;
  });
  return found || finished ? std::optional(found) : std::nullopt;
}

std::optional<int64_t> ConstraintSystem::Maximum(
    const Linear& objective) const {
  Search search(*this);
  std::optional<int64_t> most;
  const bool finished = search.Run([&](isl_basic_set* piece) {
    const std::optional<int64_t> here =
        MaximumOver(piece, objective, search.context());
    most = here ? std::max(most, here) : std::nullopt;
    return here.has_value();
  });
  return finished ? most : std::nullopt;
}

}  // namespace weft
