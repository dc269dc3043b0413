#include "runtime/system/file.h"

#include <sys/stat.h>

#include <filesystem>
#include <iterator>
#include <thread>

#include "gtest/gtest.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

absl::Status Write(const std::string& path, std::string_view text) {
  return WriteFilesAtomically({{path, {text}}});
}

class FileTest : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  std::string Path(const char* name) const { return folder_ / name; }
  auto CountEntries() const {
    return std::distance(fs::directory_iterator(folder_), {});
  }

 private:
  const fs::path folder_ = fs::path(testing::TempDir()) / "file_test";
};

TEST_F(FileTest, ReadsBackWhatWasWritten) {
  const std::string large(200'000, '\0');
  ASSERT_TRUE(
      WriteFilesAtomically({{Path("a"), {"x", "", large}}, {Path("empty"), {}}})
          .ok());
  EXPECT_EQ(CountEntries(), 2);
  EXPECT_TRUE(*ReadFile(Path("a")) == "x" + large);
  EXPECT_EQ(*ReadFile(Path("empty")), "");
}

TEST_F(FileTest, SaysWhyItCannotRead) {
  EXPECT_EQ(ReadFile(Path("a")).status(),
            absl::NotFoundError("cannot read '" + Path("a") +
                                "': no such file or directory"));
  const std::string is_folder =
      "cannot read '" + Path(".") + "': it is a folder, not a file";
  EXPECT_EQ(ReadFile(Path(".")).status().message(), is_folder);
}

TEST_F(FileTest, StreamsThroughAPipe) {
  ASSERT_EQ(mkfifo(Path("pipe").c_str(), 0600), 0);
  const std::string large(200'000, 'p');
  const std::jthread writer(
      [&] { EXPECT_TRUE(Write(Path("pipe"), large).ok()); });
  EXPECT_TRUE(*ReadFile(Path("pipe")) == large);
  EXPECT_TRUE(fs::is_fifo(Path("pipe")));
}

TEST_F(FileTest, AFailedWriteChangesNothing) {
  ASSERT_TRUE(Write(Path("a"), "old").ok());
  const std::string too_long = Path("") + std::string(300, 'n');
  for (const std::string& bad :
       {Path("missing/b"), Path("."), Path("a/b"), too_long, std::string()}) {
    const absl::Status status =
        WriteFilesAtomically({{Path("a"), {"new"}}, {bad, {"new"}}});
    EXPECT_EQ(status.message().find("cannot write '" + bad + "': "), 0)
        << status;
    EXPECT_EQ(*ReadFile(Path("a")), "old") << bad;
    EXPECT_EQ(CountEntries(), 1);
  }
}

TEST_F(FileTest, WritesThroughALink) {
  ASSERT_TRUE(Write(Path("a"), "old").ok());
  fs::create_symlink("a", Path("link"));
  ASSERT_TRUE(Write(Path("link"), "new").ok());
  EXPECT_EQ(*ReadFile(Path("a")), "new");
}

TEST(GitLfsTest, RecognisesPointers) {
  EXPECT_TRUE(IsGitLfsPointer(
      "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"));
  EXPECT_FALSE(IsGitLfsPointer("version 1"));
}

}  // namespace
}  // namespace weft
