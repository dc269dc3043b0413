#include "runtime/system/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <latch>
#include <thread>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace weft {
namespace {

using std::chrono::milliseconds;

template <class Body>
void ForRanges(ThreadPool& pool, int64_t count, Body body) {
  pool.ParallelFor(
      count,
      [](void* closure, int64_t begin, int64_t end) {
        (*static_cast<Body*>(closure))(begin, end);
      },
      &body);
}

// The counters are not atomic, so ThreadSanitizer checks the ordering too.
bool VisitsEachOnce(ThreadPool& pool, int64_t count) {
  std::vector<int> visits(count, 0);
  ForRanges(pool, count, [&](int64_t begin, int64_t end) {
    EXPECT_LT(begin, end);
    for (int64_t i = begin; i < end; ++i) ++visits[i];
  });
  return std::ranges::count(visits, 1) == count;
}

TEST(ThreadPoolTest, VisitsEachIterationOnce) {
  for (const int threads : {1, 2, 3, 8}) {
    ThreadPool pool(threads);
    EXPECT_EQ(pool.size(), threads);
    for (int64_t loop = 0; loop < 5000; ++loop) {
      ASSERT_TRUE(VisitsEachOnce(pool, loop % 300)) << threads << " " << loop;
    }
  }
}

TEST(ThreadPoolTest, DividesTheLargestCount) {
  ThreadPool pool(3);
  std::atomic<int64_t> total = 0;
  ForRanges(pool, INT64_MAX,
            [&](int64_t begin, int64_t end) { total += end - begin; });
  EXPECT_EQ(total, INT64_MAX);
}

TEST(ThreadPoolTest, APoolOfOneMakesOneCall) {
  ThreadPool pool(0);
  EXPECT_EQ(pool.size(), 1);
  std::vector<std::pair<int64_t, int64_t>> calls;
  for (const int64_t count : {-1, 0, 100}) {
    ForRanges(pool, count, [&](int64_t begin, int64_t end) {
      calls.emplace_back(begin, end);
    });
  }
  EXPECT_EQ(calls, (decltype(calls){{0, 100}}));
}

TEST(ThreadPoolTest, SleepersWakeAndAreWaitedFor) {
  ThreadPool pool(4);
  for (int round = 0; round < 5; ++round) {
    std::this_thread::sleep_for(milliseconds(5));
    std::latch all_started(4);
    std::atomic<int> finished = 0;
    ForRanges(pool, 4, [&](int64_t begin, int64_t) {
      all_started.arrive_and_wait();
      std::this_thread::sleep_for(milliseconds(2 * begin));
      ++finished;
    });
    EXPECT_EQ(finished, 4);
  }
}

TEST(ThreadPoolTest, OthersFinishTheShareOfAStalledThread) {
  ThreadPool pool(2);
  std::latch done(100);
  int64_t stalled_iterations = 0;
  ForRanges(pool, 100, [&](int64_t begin, int64_t end) {
    done.count_down(end - begin);
    if (begin != 0) return;
    done.wait();
    stalled_iterations = end;
  });
  EXPECT_LT(stalled_iterations, 25);
}

TEST(ThreadPoolTest, ANestedLoopRunsInItsCaller) {
  ThreadPool pool(3);
  ForRanges(pool, 30, [&](int64_t, int64_t) {
    const std::thread::id caller = std::this_thread::get_id();
    ForRanges(pool, 10, [&](int64_t begin, int64_t end) {
      EXPECT_EQ(std::this_thread::get_id(), caller);
      EXPECT_EQ(end - begin, 10);
    });
  });
}

TEST(ThreadPoolTest, ServesConcurrentCallers) {
  ThreadPool pool(2);
  std::vector<std::jthread> callers(3);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&pool] {
      for (int i = 0; i < 3000; ++i) ASSERT_TRUE(VisitsEachOnce(pool, 64));
    });
  }
}

TEST(ThreadPoolTest, UsesNoCpuWhenIdle) {
  ThreadPool pool(4);
  ASSERT_TRUE(VisitsEachOnce(pool, 100));
  const std::clock_t start = std::clock();
  std::this_thread::sleep_for(milliseconds(200));
  EXPECT_LT(std::clock() - start, CLOCKS_PER_SEC / 40);
}

TEST(DefaultThreadCountTest, FollowsAffinity) {
  const std::jthread pinned([] {
    cpu_set_t one_cpu;
    CPU_ZERO(&one_cpu);
    CPU_SET(sched_getcpu(), &one_cpu);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one_cpu), &one_cpu), 0);
    EXPECT_EQ(DefaultThreadCount(), 1);
  });
}

}  // namespace
}  // namespace weft
