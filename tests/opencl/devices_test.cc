// Choosing a device, describing one, and loading code on another.

#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/cli/command_fixture.h"
#include "tests/opencl/shim/on_shim.h"

namespace weft {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class DevicesTest : public CommandTest {
 protected:
  // Compiles a product, whose result is 0 if it is right, and runs it.
  std::string Product(const std::string& compiler, const std::string& flags,
                      const std::string& runner) {
    Succeeds(absl::StrCat(
        compiler, "weft compile --target opencl --entry matmul -o m.so ", flags,
        " ", std::filesystem::absolute("tests/opencl/grid.weft").string()));
    return runner + "weft run m.so --input m=67 --input k=21 --input n=75";
  }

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

TEST_F(DevicesTest, AnUnfitDeviceIsPassedOverOrRefused) {
  const std::string run =
      "weft run double.weft --input 'x=[[1]]' --target opencl ";
  for (const auto& [setting, reason] :
       {std::pair{"unavailable", "it is not available"},
        {"no_compiler", "it has no compiler"},
        {"no_i64", "it has no 64-bit integers"},
        {"big_endian", "it is big-endian"}}) {
    const std::string two = "POCL_DEVICES='pthread pthread' " +
                            OnShim(absl::StrCat("gpu device=0 ", setting));
    const std::string list = Succeeds(two + "weft devices");
    EXPECT_THAT(list.substr(0, list.find("\n1: ")),
                AllOf(HasSubstr(reason), Not(HasSubstr("(default)"))));
    EXPECT_THAT(Succeeds(two + run), HasSubstr("[[2]]"));
    EXPECT_THAT(Fails(two + run + "--device 0"), HasSubstr(reason));
    EXPECT_THAT(Fails(OnShim(setting) + run), HasSubstr(reason));
  }
}

TEST_F(DevicesTest, ALibraryNamesWhatTheDeviceLacks) {
  const std::string compile =
      "weft compile t.weft -o m.so --target opencl --device generic-nvidia";
  Write("t.weft", "func @f(x: f64[2]) -> f64[2] { return x + x }");
  Succeeds(compile);
  EXPECT_THAT(Fails(OnShim("no_f64") + "weft run m.so"),
              HasSubstr("needs f64"));
  Write("t.weft", "func @f(x: f32[2], y: f32[2]) -> f32[2] { return x / y }");
  Succeeds(compile);
  EXPECT_THAT(Fails(OnShim("inexact") + "weft run m.so"),
              HasSubstr("needs correctly rounded"));
  EXPECT_THAT(Fails(OnShim("flushes") + "weft run m.so"),
              HasSubstr("needs subnormal"));
  EXPECT_THAT(Fails(OnShim("parameter_bytes=16") + "weft run m.so"),
              HasSubstr("a kernel's arguments"));
  for (const char* op : {"max(x, y)", "where(less(x, y), x, y)"}) {
    Write("t.weft",
          absl::StrCat("func @f(x: f32[8], y: f32[8]) -> f32[8] { return ", op,
                       " }"));
    Succeeds(compile);
    EXPECT_THAT(Fails(OnShim("flushes") + "weft run m.so"),
                HasSubstr("needs subnormal"));
  }
}

TEST_F(DevicesTest, ALibraryRunsWithTheDescriptionThatItWasCompiledFor) {
  Succeeds(
      "weft compile double.weft -o m.so --target opencl --device generic-mali");
  EXPECT_THAT(
      Succeeds("weft run m.so --input 'x=[[1, 2]]' --device generic-mali"),
      HasSubstr("[[2, 4]]"));
}

// It is scheduled again when it is compiled, so loading builds it only once.
TEST_F(DevicesTest, ALibraryFitsTheDeviceThatItWasCompiledOn) {
  const std::string small =
      "gpu kernel_items=32 local_bytes=8192 reserved_bytes=7000";
  EXPECT_THAT(
      Succeeds(Product(OnShim(small), "", OnShim(small + " log=calls"))),
      HasSubstr("= 0.0\n"));
  EXPECT_EQ(Succeeds("grep -c clBuildProgram calls"), "1\n");
}

TEST_F(DevicesTest, WorkItemsTakeTurnsWhereAGroupTurnsOutTooLarge) {
  const std::string run = Product("", "--device generic-nvidia", "");
  EXPECT_THAT(Succeeds(OnShim("gpu kernel_items=48") + run),
              HasSubstr("= 0.0\n"));
  const Outcome checked =
      Shell("oclgrind --data-races --uniform-writes --max-wgsize 24 " + run);
  EXPECT_THAT(checked.out, HasSubstr("= 0.0\n"));
  EXPECT_EQ(checked.err, "");
  EXPECT_THAT(Fails(OnShim("gpu reserved_bytes=49152") + run),
              HasSubstr("bytes of local memory"));
}

TEST_F(DevicesTest, TheCApiKeepsTensorsOnTheDevice) {
  Write("main.c", R"(#include <stdio.h>
    #include "cpu.h"
    #include "m.h"
    int main(void) {
      const WeftApi* weft = m_library();
      WeftModel* model = weft->load(0);
      WeftContext* context = weft->new_context(model, 1);
      int items[1000] = {3};
      int64_t shape[] = {1, 1000};
      DLTensor input = {items, {kDLCPU, 0}, 2, {kDLInt, 32, 1}, shape};
      WeftDeviceTensor* x = weft->to_device(&input);
      items[0] = 0;
      for (int i = 0; i < 5; ++i) {
        WeftDeviceTensor* next;
        if (weft->run_on_device(context, &x, 1, &next, 1)) return 1;
        weft->delete_device_tensor(x);
        x = next;
      }
      weft->delete_context(context);
      weft->unload(model);
      if (!cpu_library()->to_host(x)) puts(cpu_library()->error());
      DLManagedTensor* result = weft->to_host(x);
      printf("%d\n", *(int*)result->dl_tensor.data);
      result->deleter(result);
      weft->delete_device_tensor(x);
    })");
  Succeeds(
      "weft compile double.weft -o m.a --target opencl && weft compile "
      "double.weft -o cpu.a && "
      "clang-22 -fuse-ld=lld main.c m.a cpu.a -lstdc++ -lm");
  EXPECT_THAT(Succeeds(OnShim("log=calls") + "./a.out"),
              HasSubstr("another library's\n96\n"));
  EXPECT_EQ(Succeeds("grep 'Enqueue.* 4000' calls"),
            "clEnqueueWriteBuffer 4000\nclEnqueueReadBuffer 4000\n");
}

}  // namespace
}  // namespace weft
