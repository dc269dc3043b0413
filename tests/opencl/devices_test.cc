// Choosing a device, describing one, and loading code on another.

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class DevicesTest : public CommandTest {
 protected:
  // The command, on a machine with no driver.
  const std::string bare_ = "mkdir -p none && OCL_ICD_VENDORS=$PWD/none weft ";
};

TEST_F(DevicesTest, ADescriptionGivesTheCodeOfItsDevice) {
  Succeeds("weft devices 0 >own.json");
  EXPECT_EQ(Succeeds(bare_ + "devices own.json"), Read("own.json"));
  const std::string emit = "compile digits.onnx --emit opencl --device ";
  EXPECT_EQ(Succeeds(bare_ + emit + "own.json"),
            Succeeds("weft " + emit + "0"));
}

TEST_F(DevicesTest, ALibraryIsCompiledWithNoDriver) {
  Succeeds(bare_ +
           "compile double.weft -o m.so --target opencl --device generic-mali");
  EXPECT_THAT(Succeeds("weft run m.so --input 'x=[[1, 2]]'"),
              HasSubstr("[[2, 4]]"));
}

TEST_F(DevicesTest, AWrongDescriptionIsNamed) {
  const std::string emit = "weft compile double.weft --emit opencl --device ";
  for (const auto& [text, reason] :
       {std::pair{R"({"max_items": 0})", "`max_items` must be a whole number"},
        {R"({"has_f64": 1})", "`has_f64` must be true or false"},
        {R"({"vector_bytes": 12})", "a power of two"},
        {R"({"cores": 1})", "a device has no `cores`"},
        {"[]", "expected a JSON object"},
        {"{\n,", "line 2"}}) {
    Write("d.json", text);
    EXPECT_THAT(Fails(emit + "d.json"),
                AllOf(HasSubstr("d.json: "), HasSubstr(reason)));
  }
  EXPECT_THAT(Fails(emit + "absent.json"), HasSubstr("absent.json"));
  EXPECT_THAT(Fails(emit + "generic-abacus"), HasSubstr("generic-adreno"));
}

}  // namespace
}  // namespace weft
