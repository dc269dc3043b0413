// Runs the real `weft` binary in a fresh folder, and makes files for it.

#ifndef WEFT_TESTS_CLI_COMMAND_FIXTURE_H_
#define WEFT_TESTS_CLI_COMMAND_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace weft {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// The folder starts with digits.onnx, seven.npy, and double.weft, whose
// function takes `x: i32[n, m]` to twice that.
class CommandTest : public testing::Test {
 protected:
  void SetUp() override;

  // `script` is for the shell, with `weft` on its path.
  Outcome Shell(std::string_view script) const;
  // These check the exit status. The first gives standard output. The others
  // give standard error, and check that nothing else was printed.
  std::string Succeeds(std::string_view script) const;
  std::string Fails(std::string_view script) const;
  std::string IsMisused(std::string_view script) const;
  // What a terminal receives from both streams. It must be under 4 KiB, as it
  // is read only at the end.
  std::string OnTerminal(std::string_view command) const;

  void Write(const std::string& name, std::string_view contents) const;
  std::string Read(const std::string& name) const;
  // Sorted, and empty if there is no such folder.
  std::vector<std::string> List(const std::string& name) const;

 private:
  std::filesystem::path folder_;
};

// A .npy file. `header` is the inside of its dictionary.
std::string Npy(std::string_view header, std::string_view data,
                int version = 1);

// These encode messages that are given in protobuf's text format.
std::string OnnxModel(const std::string& graph);
std::string OnnxTensor(const std::string& tensor);
// A graph's input, of type f32[2].
std::string OnnxInput(std::string_view name);

}  // namespace weft

#endif  // WEFT_TESTS_CLI_COMMAND_FIXTURE_H_
