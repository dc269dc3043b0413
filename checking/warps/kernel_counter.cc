#include "checking/warps/kernel_counter.h"

#include <algorithm>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/opencl/stages.h"
#include "checking/warps/lockstep.h"
#include "interp/observer.h"
#include "ir/walk.h"
#include "runtime/status_macros.h"
#include "transforms/schedule/grid.h"

namespace weft::warps {
namespace {

// The iterations of a short loop, such as the levels of a tree, tend to differ.
constexpr uint64_t kLongestUnsampledLoop = 8;

enum class Space : uint8_t { kGlobal, kLocal, kPrivate };

class KernelCounter final : public Observer {
 public:
  KernelCounter(const Function& kernel, const opencl::Device& device,
                uint64_t sample)
      : stages_(opencl::PlanStages(kernel, device)), lockstep_(kernel) {
    here_.groups_to_run = here_.iterations_to_run =
        sample == 0 ? UINT64_MAX : sample;
    samples_ = sample != 0;
    Walk(kernel.body(), [&](const View& view) {
      roots_[view.buffer()] = Node(RootOf(view.source()));
    });
  }

  KernelCounts Finish() && {
    FinishWarp();
    Totals& totals = counts_.totals;
    for (const opencl::StagePlan& stage : stages_)
      totals.launches += stage.groups.empty() ? 1 : 0;
    for (const AccessCounts& each : counts_.accesses) {
      totals.traffic.Add(each.traffic);
      if (each.is_in_loop) totals.inner_conflicts += each.traffic.conflicts;
    }
    totals.least_coalescing = totals.traffic.coalescing();
    return std::move(counts_);
  }

  void EnterLoop(const Node& loop, uint64_t count) override {
    if (!here_.is_in_items) FinishWarp();
    Region region = {.node = loop, .outside = here_, .count = count};
    region.picks = count;
    if (here_.launch == nullptr) StartLaunch(loop);
    if (here_.launch != nullptr && here_.launch->items > 1 &&
        !here_.is_in_items && loop.Is<For>() && IsItemLoop(loop.As<For>()))
      StartItems(loop.As<For>());

    if (here_.group_loops > 0) {
      region.role = --here_.group_loops == 0 ? Role::kGroups : Role::kOuter;
      Sample(region, here_.groups_to_run);
    } else if (here_.item_loops > 0) {
      region.role = --here_.item_loops == 0 ? Role::kItems : Role::kOuter;
    } else {
      here_.is_in_loop = true;
      if (!here_.is_in_items && !loop.Is<While>()) {
        Sample(region, here_.iterations_to_run,
               /*runs_all=*/count <= kLongestUnsampledLoop);
      }
    }
    region.inside = here_;
    regions_.push_back(std::move(region));
  }

  uint64_t NextIteration() override {
    Region& region = regions_.back();
    if (!here_.is_in_items) FinishWarp();
    if (region.done == region.picks) return region.count;
    here_ = region.inside;
    const uint64_t number = Pick(region);
    if (region.role == Role::kGroups) {
      groups_ += here_.weight;
      global_ = {};
    } else if (region.role == Role::kItems) {
      if (++item_ % kWarpItems == 0) FinishWarp();
    } else if (region.role == Role::kSequential && here_.is_in_items) {
      here_.path = lockstep_.Into(here_.path, region.node, number);
    }
    return number;
  }

  void EnterArm(const Node& branch, bool condition) override {
    regions_.push_back({.node = branch, .outside = here_});
    if (here_.is_in_items)
      here_.path = lockstep_.Into(here_.path, branch, condition ? 1 : 0);
  }

  void Leave() override {
    const Place outside = regions_.back().outside;
    regions_.pop_back();
    if (!outside.is_in_items) FinishWarp();
    if (here_.is_in_items && !outside.is_in_items) FinishItems();
    if (here_.launch != outside.launch) FinishLaunch();
    here_ = outside;
  }

  void Access(const Node& access, int lane, int64_t byte) override {
    const Space space = SpaceOf(access.children()[0]);
    if (space == Space::kPrivate) return;
    if (space == Space::kGlobal) Compute(1);
    const auto [site, is_new] =
        sites_.try_emplace({access, here_.is_in_loop}, sites_.size());
    if (is_new) {
      counts_.accesses.push_back(
          {access, space == Space::kLocal, here_.is_in_loop});
    }
    const int item = here_.is_in_items ? item_ % kWarpItems : 0;
    lockstep_.Record(here_.path, access, site->second, lane, {item, byte});
  }

  void Compute(int lanes) override {
    const double work = lanes * here_.weight;
    Totals& totals = counts_.totals;
    totals.work += work;
    if (here_.launch == nullptr) {
      totals.lone_work += work;
      totals.serial_work += work;
    } else if (here_.launch->items == 1) {
      lone_work_ += work;
    } else if (here_.is_in_items) {
      busy_items_ += std::exchange(last_busy_item_, item_) != item_ ? 1 : 0;
      work_of_items_ += work;
    }
  }

  bool has_skipped() const override { return counts_.is_sampled; }

 private:
  // Where the interpreter is.
  struct Place {
    // Null between launches, where a single work-item runs.
    const opencl::StagePlan* launch = nullptr;
    // How many loops of the nest over groups, or over items, are yet to come.
    size_t group_loops = 0;
    size_t item_loops = 0;
    bool is_in_items = false;
    bool is_in_loop = false;
    Lockstep::Path path = Lockstep::kStart;
    // How many executions this one stands for.
    double weight = 1;
    // The part of the sample that is left for the loops inside.
    uint64_t groups_to_run = 0;
    uint64_t iterations_to_run = 0;
  };

  // Each iteration of the innermost loop of a nest is a group, or an item.
  enum class Role : uint8_t { kSequential, kOuter, kGroups, kItems };

  // A loop or an arm that is running.
  struct Region {
    Node node;
    Place outside;
    Place inside = {};
    Role role = Role::kSequential;
    uint64_t count = 0;
    // How many of the iterations are to run, and how many have.
    uint64_t picks = 0;
    uint64_t done = 0;
  };

  void Sample(Region& loop, uint64_t& allowance, bool runs_all = false) {
    if (!samples_ || loop.count == 0) return;
    if (!runs_all) loop.picks = std::min(loop.count, allowance);
    allowance = ((allowance - 1) / loop.picks) + 1;
    counts_.is_sampled |= loop.picks < loop.count;
  }

  // A sampled loop is cut into even parts, and any iteration stands for each.
  uint64_t Pick(Region& loop) {
    const uint64_t part = loop.done++;
    if (loop.picks == loop.count) return part;
    const uint64_t shortest = loop.count / loop.picks;
    const uint64_t longer = loop.count % loop.picks;
    const uint64_t length = shortest + (part < longer ? 1 : 0);
    here_.weight *= static_cast<double>(length);
    return (part * shortest) + std::min(part, longer) + (random_() % length);
  }

  void StartLaunch(const Node& loop) {
    const auto stage = std::ranges::find_if(
        stages_, [&](const auto& each) { return each.source == loop; });
    if (stage == stages_.end()) return;
    here_.launch = &*stage;
    here_.group_loops = stage->groups.size();
    Walk(loop, [&](const Alloc& alloc) {
      spaces_[alloc.buffer()] = Space::kPrivate;
    });
    if (stage->items == 1) return;
    for (const Var& buffer : opencl::LocalBuffers(stage->body, stage->items))
      spaces_[buffer] = Space::kLocal;
  }

  void FinishLaunch() {
    Totals& totals = counts_.totals;
    totals.launches += groups_ > 0 ? 1 : 0;
    totals.work_items = std::max(
        totals.work_items, groups_ * static_cast<double>(here_.launch->items));
    totals.lone_work += lone_work_;
    if (groups_ == 1) totals.serial_work += lone_work_;
    groups_ = lone_work_ = 0;
    spaces_.clear();
    global_ = {};
  }

  void StartItems(const For& loop) {
    size_t& depth = depths_[loop];
    if (depth == 0) depth = LoopNest::Of(loop, IsItemLoop).loops().size();
    here_.item_loops = depth;
    here_.is_in_items = true;
    item_ = last_busy_item_ = -1;
  }

  void FinishItems() {
    if (busy_items_ == 1) lone_work_ += work_of_items_;
    busy_items_ = 0;
    work_of_items_ = 0;
  }

  void FinishWarp() {
    // What a group does outside its loops over work-items, they all do.
    const bool is_uniform = here_.launch != nullptr &&
                            here_.launch->items > 1 && !here_.is_in_items;
    lockstep_.Finish([&](size_t site, List<Touch> touches, int bytes) {
      std::vector<Touch> by_all;
      if (is_uniform) {
        for (int item = 0; item < kWarpItems; ++item)
          by_all.push_back({item, touches[0].byte});
        touches = by_all;
      }
      AccessCounts& counts = counts_.accesses[site];
      const Node& buffer = RootOf(counts.access.children()[0]);
      counts.traffic.Add(
          counts.is_local ? LocalRequest(touches, bytes)
                          : global_.Request(buffer.address(), touches, bytes),
          here_.weight);
    });
  }

  const Node& RootOf(const Node& buffer) const {
    const auto view = roots_.find(buffer);
    return view != roots_.end() ? view->second : buffer;
  }

  Space SpaceOf(const Node& buffer) const {
    const auto own = spaces_.find(RootOf(buffer));
    return own != spaces_.end() ? own->second : Space::kGlobal;
  }

  const std::vector<opencl::StagePlan> stages_;
  bool samples_;
  // For each view, the buffer that it is a part of.
  absl::flat_hash_map<Node, Node> roots_;
  // For each outermost loop over work-items, how many loops its nest has.
  absl::flat_hash_map<Node, size_t> depths_;
  // For an access, and whether it is in a loop, its position in the counts.
  absl::flat_hash_map<std::pair<Node, bool>, size_t> sites_;
  KernelCounts counts_;
  std::mt19937_64 random_;

  Place here_;
  std::vector<Region> regions_;

  // These are about the launch at hand.
  absl::flat_hash_map<Node, Space> spaces_;
  double groups_ = 0;
  double lone_work_ = 0;
  GlobalMemory global_;

  // These are about the loop over work-items at hand.
  Lockstep lockstep_;
  int item_ = 0;
  int last_busy_item_ = 0;
  int busy_items_ = 0;
  double work_of_items_ = 0;
};

}  // namespace

absl::StatusOr<CountedRun> CountKernel(const Module& module,
                                       std::string_view kernel,
                                       List<Value> args,
                                       const opencl::Device& device,
                                       uint64_t sample,
                                       const InterpreterOptions& options) {
  KernelCounter counter(*module.Find(kernel), device, sample);
  WEFT_ASSIGN_OR_RETURN(Value result,
                        Observe(module, kernel, args, options, &counter));
  KernelCounts counts = std::move(counter).Finish();
  counts.name = std::string(kernel);
  counts.runs = 1;
  return CountedRun{std::move(counts), std::move(result)};
}

}  // namespace weft::warps
