#include "runtime/system/cpu_quota.h"

#include <filesystem>
#include <fstream>

#include "gtest/gtest.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

class CpuQuotaTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(root_); }

  void Write(const char* name, const char* text) const {
    fs::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text;
  }

  std::optional<int> Quota() const { return CpuQuota(root_ / "self", root_); }

 private:
  const fs::path root_ = fs::path(testing::TempDir()) / "cpu_quota_test";
};

TEST_F(CpuQuotaTest, IsAbsentWithoutALimit) {
  EXPECT_FALSE(Quota());
  Write("self", "1:cpu:/\n0::/\n");
  Write("cpu.max", "max 100000\n");
  Write("cpu/cpu.cfs_quota_us", "-1\n");
  Write("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_FALSE(Quota());
}

TEST_F(CpuQuotaTest, IsTheTightestOfTheAncestorsRoundedUp) {
  Write("self", "0::/a/b\n");
  Write("cpu.max", "800000 100000\n");
  Write("a/cpu.max", "250000 100000\n");
  Write("a/b/cpu.max", "400000 100000\n");
  EXPECT_EQ(Quota(), 3);
}

TEST_F(CpuQuotaTest, ReadsVersion1InAContainerThatSeesOnlyItsOwnGroup) {
  Write("self", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  Write("cpu/cpu.cfs_quota_us", "200000\n");
  Write("cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(Quota(), 2);
}

}  // namespace
}  // namespace weft
