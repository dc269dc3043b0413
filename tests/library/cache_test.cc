// The compile cache, through `weft run`.

#include <string>

#include "absl/strings/str_cat.h"
#include "tests/cli/command_fixture.h"

namespace weft {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr char kFolder[] = "cache/weft/compiled";
constexpr char kRun[] = "XDG_CACHE_HOME=$PWD/cache weft run ";

class CacheTest : public CommandTest {
 protected:
  std::string Double(const std::string& flags = "") const {
    return Succeeds(
        absl::StrCat(kRun, "double.weft --input 'x=[[1, 2]]' ", flags));
  }
  std::string Entry() const {
    return absl::StrCat(kFolder, "/", List(kFolder).at(0));
  }
  // An entry that is written again is another file.
  std::string Inode() const {
    return Succeeds("ln -f " + Entry() + " held; stat -c %i held");
  }
};

TEST_F(CacheTest, IsUsedUntilTheModelOrAnOptionChanges) {
  EXPECT_THAT(Double("--no-cache"), HasSubstr("[[2, 4]]"));
  EXPECT_THAT(List(kFolder), IsEmpty());
  Double();
  const std::string inode = Inode();
  EXPECT_THAT(Double("--threads 1"), HasSubstr("[[2, 4]]"));
  EXPECT_EQ(Inode(), inode);
  size_t entries = 1;
  for (const char* flag : {"--strict-fp", "-O0", "--dim n=1", "--cpu x86-64"}) {
    Double(flag);
    EXPECT_THAT(List(kFolder), SizeIs(++entries)) << flag;
  }
  Succeeds(
      "cp -p double.weft old; sed -i 's/x + x/x * x/' double.weft; touch -r "
      "old double.weft");
  EXPECT_THAT(Double(), HasSubstr("[[1, 4]]"));
}

TEST_F(CacheTest, SeesAChangeInExternalData) {
  Write("m.onnx", OnnxModel(OnnxInput("x") + R"(
    initializer { name: "w" data_type: 1 dims: 2 data_location: EXTERNAL
                  external_data { key: "location" value: "w.bin" } }
    node { op_type: "Add" input: "x" input: "w" output: "y" } output { name: "y" })"));
  const std::string run = absl::StrCat(kRun, "m.onnx --input 'x=[1, 1]'");
  Write("w.bin", std::string(8, '\0'));
  EXPECT_THAT(Succeeds(run), HasSubstr("[1.0, 1.0]"));
  Write("w.bin", std::string(7, '\0') + '\x40');
  EXPECT_THAT(Succeeds(run), HasSubstr("[1.0, 3.0]"));
  EXPECT_THAT(Fails("rm w.bin; " + run), HasSubstr("w.bin"));
}

TEST_F(CacheTest, RebuildsADamagedEntry) {
  Double();
  const std::string whole = Read(Entry());
  for (const size_t at :
       {size_t{0}, size_t{40}, whole.size() / 2, whole.size() - 1}) {
    std::string flipped = whole;
    flipped[at] ^= 1;
    for (const std::string& damaged : {flipped, whole.substr(0, at)}) {
      Write(Entry(), damaged);
      EXPECT_THAT(Double(), HasSubstr("[[2, 4]]"));
      EXPECT_EQ(Read(Entry()), whole);
    }
  }
}

TEST_F(CacheTest, ProcessesMayRace) {
  EXPECT_EQ(Succeeds(absl::StrCat(
                "for i in 1 2 3 4 5 6; do ", kRun,
                "double.weft --input 'x=[[21]]' & done | grep -c 42")),
            "6\n");
  EXPECT_THAT(List(kFolder), SizeIs(1));
}

TEST_F(CacheTest, AFullDiskCostsOnlyTheEntry) {
  EXPECT_THAT(Succeeds(absl::StrCat("ulimit -f 1; ", kRun,
                                    "double.weft --input 'x=[[21]]'")),
              HasSubstr("42"));
  EXPECT_THAT(List(kFolder), IsEmpty());
}

TEST_F(CacheTest, DropsTheOldestEntriesToStayWithinItsSize) {
  Double();
  const std::string used = Entry();
  Succeeds(absl::StrCat(
      "cd ", kFolder,
      "; head -c 1048000 /dev/zero >old; touch -d 2001-01-01 old"));
  Double("-O0 --cache-megabytes 1");
  EXPECT_THAT(
      List(kFolder),
      testing::AllOf(SizeIs(2), testing::Not(testing::Contains("old"))));
  EXPECT_NE(Read(used), "");
}

}  // namespace

}  // namespace weft
