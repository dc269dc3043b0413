#include "checking/validation/tally.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace weft::validation {
namespace {

std::string FirstLine(const absl::Status& status) {
  const std::string text(status.message());
  return text.substr(0, text.find('\n'));
}

}  // namespace

Tally::Tally(std::string entry, const ValidationOptions& options,
             bool is_relaxed)
    : entry_(std::move(entry)), options_(options), is_relaxed_(is_relaxed) {}

void Tally::AddCall(const Call& call) {
  kernel_calls_ += call.kernel_calls;
  const TrialData data =
      call.recipe != nullptr ? call.recipe->data : TrialData::kOrdinary;
  if (call.is_vacuous) {
    LeaveOut(absl::StrCat(
        call.recipe != nullptr ? absl::StrCat("on ", TrialDataName(data), ", ")
                               : "",
        "rounding alone may move the results so far that they were compared "
        "only with strict floats"));
    return;
  }
  ++(call.is_large ? large_ : small_);
  telling_ += data == TrialData::kOrdinary && !call.is_empty ? 1 : 0;
  if (call.recipe == nullptr) return;
  sizes_.insert(call.recipe->sizes.begin(), call.recipe->sizes.end());
  data_.insert(data);
}

void Tally::AddSamples(const SampledRun& run) {
  samples_.sampled += run.sampled;
  samples_.whole += run.whole;
  samples_.unchecked += run.unchecked;
  samples_.elements += run.elements;
}

void Tally::AddFailure(const absl::Status& error) {
  if (absl::IsDeadlineExceeded(error)) {
    LeaveOut("it is too large to interpret, and might not end if compiled");
  } else if (absl::IsOutOfRange(error)) {
    LeaveOut("`index` arithmetic overflows");
  } else {
    // One such error is enough of a hint.
    if (first_failure_.empty()) first_failure_ = FirstLine(error);
    LeaveOut("the program itself fails: " + first_failure_);
  }
}

void Tally::AddRace(const absl::Status& error) {
  race_ = absl::StrCat("@", entry_, " has a race: ", FirstLine(error),
                       "; make that loop serial");
}

void Tally::LeaveOut(const absl::Status& reason) {
  LeaveOut(FirstLine(reason));
}

bool Tally::shows_something() const {
  return telling_ > 0 || (small_ + large_ > 0 && left_out_.empty());
}

std::string Tally::WhyNothingShows() const {
  const auto commonest =
      std::ranges::max_element(left_out_, {}, [](const auto& reason) {
        // Calls that were not made are not why the others showed nothing.
        return reason.first.ends_with("too long") ? 0 : reason.second;
      });
  return absl::StrCat(
      "no result of @", entry_, " could be compared: ", commonest->first,
      ". Try other inputs, dimensions or another entry, or strict floats");
}

std::string Tally::Inputs(int count) const {
  if (options_.args) return "the given inputs";
  return absl::StrCat(count, count == 1 ? " made-up input" : " made-up inputs");
}

std::string Tally::Closeness() const {
  if (const std::optional<Tolerance>& tolerance = options_.tolerance) {
    return absl::StrCat("floats within rtol ", tolerance->rtol, " and atol ",
                        tolerance->atol);
  }
  return is_relaxed_ ? "floats within the bounds of their own terms, and "
                       "exactly with strict floats"
                     : "exactly";
}

void Tally::Describe(std::vector<std::string>& compared,
                     std::vector<std::string>& not_compared) const {
  const std::string name = "@" + entry_;
  const char* const back_end =
      options_.has_back_end ? ", and the compiled code; " : "; ";
  if (small_ > 0) {
    compared.push_back(absl::StrCat(
        name, " in full, on ", Inputs(small_),
        ": the interpreter before and after each of ", options_.pipeline.size(),
        " passes", back_end, Closeness()));
  }
  if (large_ > 0) {
    compared.push_back(
        absl::StrCat(name, " in full, on ", Inputs(large_),
                     ": the unoptimised build against the result of the passes",
                     back_end, Closeness()));
  }
  if (samples_.sampled + samples_.whole > 0) {
    compared.push_back(absl::StrCat(
        name,
        " by sample: the interpreter against the unoptimised build, exactly, "
        "on ",
        samples_.elements, " elements of ", samples_.sampled,
        " kernel calls, and on all of ", samples_.whole, " more"));
  }
  if (kernel_calls_ > 0) {
    compared.push_back(absl::StrCat(
        name, " kernel by kernel: ", kernel_calls_,
        " calls on their real inputs, before and after the passes on loops"));
  }
  if (!data_.empty()) {
    const auto append = [](std::string* out, TrialData data) {
      out->append(TrialDataName(data));
    };
    compared.push_back(absl::StrCat(
        name, " on ", absl::StrJoin(data_, ", ", append),
        sizes_.size() > 1 ? "; at the sizes " + absl::StrJoin(sizes_, ", ")
                          : ""));
  }
  if (samples_.unchecked > 0) {
    not_compared.push_back(absl::StrCat(
        "the unoptimised build of ", samples_.unchecked,
        " calls of written kernels, which cannot be sampled. Unwritten reads "
        "and `index` overflow go unnoticed there"));
  }
  for (const auto& [reason, count] : left_out_) {
    not_compared.push_back(absl::StrCat(
        name, count > 1 ? absl::StrCat(" on ", count, " inputs") : "", ": ",
        reason));
  }
}

}  // namespace weft::validation
