// Runs every pass on every file test, at every point of the pipeline, on a
// module that it owns alone and on one that it shares.

#include <filesystem>
#include <set>
#include <string>
#include <utility>

#include "analysis/verifier.h"
#include "driver/pipeline.h"
#include "gtest/gtest.h"
#include "ir/structural.h"
#include "ir/test_support.h"
#include "ir/text/printer.h"
#include "runtime/system/file.h"
#include "transforms/pass_manager.h"
#include "transforms/registry.h"

namespace weft {
namespace {

void CheckPass(const Pass& pass, const Module& original,
               const Module& other_owner, const std::string& text) {
  SCOPED_TRACE(pass.name);
  Module shared = original;
  Module unique = ParseOrDie(text);
  const absl::Status status = pass.run(shared, {}, {});
  ASSERT_EQ(pass.run(unique, {}, {}).code(), status.code());
  if (!status.ok()) return;
  EXPECT_EQ(Verify(shared), absl::OkStatus());
  // Printing renames variables, and names order the terms of a sum.
  Module reread = other_owner;
  ASSERT_EQ(pass.run(reread, {}, {}), absl::OkStatus());
  EXPECT_TRUE(StructuralEqual(reread, unique))
      << Print(reread) << Print(unique);
  for (const Module::Entry& entry : shared.entries()) {
    const Function* const before = original.Find(entry.name);
    if (before == nullptr || !StructuralEqual(*before, entry.function)) {
      continue;
    }
    EXPECT_TRUE(*before == entry.function)
        << "@" << entry.name << " was copied, but not changed";
  }
}

TEST(OwnershipTest, NoPassDependsOnItOrHarmsAnotherOwner) {
  int files = 0;
  std::set<std::string> seen;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator("tests/files")) {
    if (file.path().extension() != ".weft") continue;
    SCOPED_TRACE(file.path());
    if (++files % std::min(kSlowdown, 16) != 0) continue;
    const Module source = ParseOrDie(*ReadFile(file.path()));
    for (const std::string& passes :
         {std::string(), PassesTo(Stage::kGraph, true),
          PassesTo(Stage::kLoops, false), PassesTo(Stage::kLoops, true),
          PassesTo(Stage::kCfg, true)}) {
      SCOPED_TRACE(passes);
      Module module = source;
      ASSERT_EQ(RunPipeline(*ParsePipeline(passes, AllPasses()), module, {}),
                absl::OkStatus());
      const std::string text = Print(module);
      if (!seen.insert(text).second) continue;
      const Module reread = ParseOrDie(text);
      for (const Pass& pass : AllPasses())
        CheckPass(pass, module, reread, text);
      EXPECT_EQ(Print(module), text);
      EXPECT_EQ(Print(reread), text);
    }
  }
  EXPECT_GT(files, 30);
}

}  // namespace
}  // namespace weft
