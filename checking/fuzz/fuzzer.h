// Validates random pipelines on random programs, and counts what they exercise.

#ifndef WEFT_CHECKING_FUZZ_FUZZER_H_
#define WEFT_CHECKING_FUZZ_FUZZER_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "checking/validation/validate.h"

namespace weft {

struct Finding {
  // What went wrong, and a file test that shows it.
  std::string explanation;
  std::string reproducer;
};

class Fuzzer {
 public:
  // One program in `compile_every` also goes through the back end.
  Fuzzer(CompileOptions options, int compile_every);

  // The same seed gives the same program, pipeline and inputs. What it finds is
  // reduced.
  std::optional<Finding> Try(uint64_t seed);

  struct Counts {
    int64_t programs = 0;
    // Those that ran without error on some input, and those that a pass
    // changed.
    int64_t ran = 0;
    int64_t changed = 0;
    int64_t compiled = 0;
    // How often each pass changed a program, and each rule or pattern applied.
    std::map<std::string, int64_t, std::less<>> passes;
    std::map<std::string, int64_t, std::less<>> rules;
  };
  const Counts& counts() const { return counts_; }
  std::string Summary(bool lists_rules) const;

 private:
  void Count(const ValidationOptions& options, const ValidationReport& report);

  CompileOptions options_;
  int compile_every_;
  Counts counts_;
};

}  // namespace weft

#endif  // WEFT_CHECKING_FUZZ_FUZZER_H_
