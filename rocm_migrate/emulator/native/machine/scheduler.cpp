// Hands out a launch's blocks to the host's cores, in order, and notices a kernel that cannot end.
#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <thread>

#include "block.h"

namespace machine {
namespace {

using Clock = std::chrono::steady_clock;

// A shorter launch is over before more threads could help.
constexpr auto kTimeBeforeThreads = std::chrono::microseconds(500);

// A block may wait for a later one, so a core whose blocks seem to wait starts another.
constexpr u32 kMostWavesPerCore = 4096;
constexpr u32 kQuietRoundsBeforeNextBlock = 64;

u32 thread_limit() {
  cpu_set_t cores;
  const u32 available = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  const char* setting = std::getenv("ROCM_MIGRATE_EMULATOR_THREADS");
  const int wanted = setting ? std::atoi(setting) : 0;
  return wanted > 0 ? std::min<u32>(wanted, available) : available;
}

// What a core needs, kept from one launch to the next.
struct Workspace {
  Hostcall hostcall;
  std::vector<std::unique_ptr<Block>> spare_blocks;
};

class WorkspacePool {
 public:
  std::unique_ptr<Workspace> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return std::make_unique<Workspace>();
    auto workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  void give_back(std::unique_ptr<Workspace> workspace) {
    workspace->spare_blocks.resize(std::min<size_t>(workspace->spare_blocks.size(), 8));
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Workspace>> idle_;
};

// The program may have changed the host's rounding, or turned denormals off with -ffast-math.
struct DefaultFloatEnvironment {
  DefaultFloatEnvironment() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved); }
  std::fenv_t saved;
};

class Scheduler {
 public:
  Scheduler(const LoadedKernel& kernel, const Launch& launch) : grid_(kernel, launch) {}

  void run() {
    work(/*first=*/true);
    for (std::thread& helper : helpers_) helper.join();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  class Worker;

  void work(bool first);
  bool blocks_remain() const { return next_block_ < grid_.blocks(); }

  void start_helpers_when_due() {
    if (helpers_started_ || !blocks_remain() || Clock::now() - start_ < kTimeBeforeThreads) return;
    helpers_started_ = true;
    const u64 count = std::min<u64>(thread_limit(), grid_.blocks()) - 1;
    try {
      while (helpers_.size() < count) helpers_.emplace_back([this] { work(/*first=*/false); });
    } catch (const std::system_error&) {
      // The threads that did start will do the work.
    }
  }

  // Records that one more core's blocks all loop at `epoch`. Returns whether every core's do.
  bool all_cores_stuck(u64 epoch, u64& reported_epoch) {
    const std::lock_guard lock(mutex_);
    if (epoch != epoch_) return false;
    if (stuck_epoch_ != epoch) stuck_cores_ = 0;
    stuck_epoch_ = epoch;
    if (reported_epoch != epoch) ++stuck_cores_;
    reported_epoch = epoch;
    return stuck_cores_ == working_cores_;
  }

  Grid grid_;
  const Clock::time_point start_ = Clock::now();
  std::vector<std::thread> helpers_;
  bool helpers_started_ = false;
  std::atomic<u64> next_block_ = 0;
  std::atomic<u64> epoch_ = 0;  // Goes up after a core has made progress.
  std::atomic<bool> failed_ = false, used_host_memory_ = false;

  std::mutex mutex_;
  std::exception_ptr error_;
  u32 working_cores_ = 0, stuck_cores_ = 0;
  u64 stuck_epoch_ = 0;
};

// Runs blocks on one core.
class Scheduler::Worker {
 public:
  Worker(Scheduler& scheduler, Workspace& workspace)
      : scheduler_(scheduler),
        workspace_(workspace),
        dispatch_(scheduler.grid_, workspace.hostcall) {}

  // Gives each of this core's blocks one turn. Returns false when there is no work left.
  bool run_round() {
    if (blocks_.empty() && !take_block()) return false;
    bool stuck = true, sleeping = true, looping = false;
    const u64 epoch = scheduler_.epoch_;
    for (auto& block : blocks_) {
      const Block::Status status = block->advance(workspace_.hostcall);
      if (status == Block::kEnded) {
        workspace_.spare_blocks.push_back(std::move(block));
        core_.made_progress = true;
      }
      sleeping &= status == Block::kSleeping;
      looping |= status >= Block::kLooping;
      stuck &= !core_.made_progress && status >= Block::kLooping && block->repeats(epoch);
    }
    std::erase(blocks_, nullptr);
    if (core_.made_progress) {
      quiet_rounds_ = 0;
      core_.made_progress = false;
      ++scheduler_.epoch_;
      return true;
    }
    if (stuck) {
      // Doubling the blocks keeps the time to find a deadlock in proportion to their number.
      const size_t before = blocks_.size();
      while (blocks_.size() < 2 * before && take_block()) continue;
      if (blocks_.size() == before) check_for_deadlock(epoch);
    } else if (sleeping || (looping && ++quiet_rounds_ >= kQuietRoundsBeforeNextBlock)) {
      take_block();
    }
    if (stuck || sleeping) std::this_thread::yield();
    return true;
  }

 private:
  bool take_block() {
    quiet_rounds_ = 0;
    Grid& grid = scheduler_.grid_;
    if (blocks_.size() * grid.block_waves() >= kMostWavesPerCore) return false;
    const u64 index = scheduler_.next_block_++;
    if (index >= grid.blocks()) return false;
    auto& spare = workspace_.spare_blocks;
    if (spare.empty()) spare.push_back(std::make_unique<Block>());
    blocks_.push_back(std::move(spare.back()));
    spare.pop_back();
    blocks_.back()->start(grid, dispatch_, core_, index);
    return true;
  }

  void check_for_deadlock(u64 epoch) {
    // Run the loop some more with no remembered allocations, to learn which ones it reads.
    constexpr u32 kRoundsToWatch = 4;
    if (watched_epoch_ != epoch) {
      watched_epoch_ = epoch;
      watched_rounds_ = 0;
      core_ = {};
    }
    if (++watched_rounds_ <= kRoundsToWatch) return;
    if (core_.used_host_memory) scheduler_.used_host_memory_ = true;
    if (scheduler_.all_cores_stuck(epoch, reported_epoch_))
      throw blocks_[0]->stop_in_loop(deadlock());
  }

  Trouble deadlock() const {
    if (scheduler_.used_host_memory_ || scheduler_.grid_.launch.other_streams) {
      return {Stop::kUnchecked,
              "waits in a loop that it cannot end by itself. It may wait for the host or for "
              "another stream, which the emulator does not run at the same time as a kernel"};
    }
    return {Stop::kFault,
            "cannot end: it repeats a loop in which nothing changes. The threads of a wave run in "
            "lockstep, so a thread that waits for another in the same wave, such as on a lock, "
            "waits forever"};
  }

  Scheduler& scheduler_;
  Workspace& workspace_;
  const Dispatch dispatch_;
  Core core_;
  std::vector<std::unique_ptr<Block>> blocks_;
  u32 quiet_rounds_ = 0, watched_rounds_ = 0;
  u64 watched_epoch_ = ~u64{0}, reported_epoch_ = ~u64{0};
};

void Scheduler::work(bool first) {
  static WorkspacePool& pool = *new WorkspacePool;
  const DefaultFloatEnvironment environment;
  std::unique_lock lock(mutex_);
  ++working_cores_;
  lock.unlock();
  try {
    auto workspace = pool.take();
    Worker worker(*this, *workspace);
    while (!failed_ && worker.run_round()) {
      if (first) start_helpers_when_due();
    }
    if (!failed_) pool.give_back(std::move(workspace));
    lock.lock();
  } catch (...) {
    lock.lock();
    if (!failed_.exchange(true)) error_ = std::current_exception();
  }
  --working_cores_;
}

}  // namespace

void run(const Kernel& kernel, const Launch& launch) {
  try {
    Scheduler(static_cast<const LoadedKernel&>(kernel), launch).run();
  } catch (const std::bad_alloc&) {
    throw Stop(Stop::kUnchecked,
               format("The host has too little memory to run the kernel %s.", kernel.name.c_str()));
  }
}

}  // namespace machine
