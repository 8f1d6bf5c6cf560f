#include "kernels/cpu/workers.hpp"

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "kernels/cpu/allowance.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace smoothcut::cpu {
namespace {

using std::int64_t;

#ifdef __x86_64__
// Vanishing gradients would otherwise take the processor's slow path.
struct FlushDenormals {
  unsigned saved = _mm_getcsr();
  FlushDenormals() { _mm_setcsr(saved | 0x8040U); }
  ~FlushDenormals() { _mm_setcsr(saved); }
};
#else
struct [[maybe_unused]] FlushDenormals {};
#endif

// Waits for a condition on atomics.
class Signal {
 public:
  template <class Condition>
  void wait(const Condition& holds) {
    // Longer than most gaps between two steps, and than it takes to wake a thread.
    constexpr std::chrono::microseconds kPatience(200);
    for (const auto end = std::chrono::steady_clock::now() + kPatience; !holds(); std::this_thread::yield()) {
      if (std::chrono::steady_clock::now() < end) continue;
      std::unique_lock lock(mutex_);
      changed_.wait(lock, holds);
      return;
    }
  }
  void notify() {
    const std::scoped_lock lock(mutex_);  // Whoever found the condition false is then asleep.
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
};

// OMP_PROC_BIND ties the first thread to one place, and new threads would inherit that.
void roam_all_places() {
  cpu_set_t all{};
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int processor : processors) CPU_SET(processor, &all);
  }
  if (CPU_COUNT(&all) > 0) sched_setaffinity(0, sizeof all, &all);
}

}  // namespace

class Workers::Pool {
 public:
  explicit Pool(int threads) {
    helpers_.reserve(threads);
    try {
      for (int thread = 1; thread < threads; ++thread) helpers_.emplace_back([this, thread] { help(thread); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads give the same result.
    }
  }
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() {
    ending_ = true;
    opened_.notify();
    for (std::thread& helper : helpers_) helper.join();
  }

  bool is_inherited() const { return getpid() != process_; }
  bool is_busy() const { return busy_; }

  void run(int64_t count, Task task, const void* context) {
    busy_ = true;
    count_ = count;
    task_ = task;
    context_ = context;
    next_ = 0;
    open_step_ = ++steps_;
    opened_.notify();
    work(0);
    open_step_ = 0;
    left_.wait([&] { return inside_ == 0; });
    busy_ = false;
    if (failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  void work(int thread) {
    const FlushDenormals flush;
    try {
      for (int64_t at = next_++; at < count_; at = next_++) task_(context_, at, thread);
    } catch (...) {
      next_ = count_;
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void help(int thread) {
    roam_all_places();
    for (int64_t done = 0, step = 0;; done = step) {
      opened_.wait([&] { return (step = open_step_) > done || ending_; });
      if (ending_) return;
      ++inside_;
      if (open_step_ == step) work(thread);
      if (--inside_ == 0) left_.notify();
    }
  }

  pid_t process_ = getpid();
  std::vector<std::thread> helpers_;
  int64_t steps_ = 0;
  // These four change only while no step is open and no helper works.
  bool busy_ = false;
  int64_t count_ = 0;
  Task task_ = nullptr;
  const void* context_ = nullptr;
  std::atomic<bool> ending_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  Signal opened_;
  Signal left_;
  alignas(64) std::atomic<int64_t> open_step_ = 0;  // Zero for none.
  alignas(64) std::atomic<int64_t> next_ = 0;
  alignas(64) std::atomic<int> inside_ = 0;
};

Workers::Workers(int threads) : threads_(threads) {}

Workers::~Workers() { forget_parents_pool(); }

// A forked process has none of the threads, and perhaps a lock that one of them held.
void Workers::forget_parents_pool() {
  if (pool_ != nullptr && pool_->is_inherited()) std::ignore = pool_.release();
}

void Workers::run(int64_t count, Task task, const void* context) {
  if (count > 1 && threads_ > 1) {
    forget_parents_pool();
    if (pool_ == nullptr) pool_ = std::make_unique<Pool>(startable_threads(threads_));
    if (!pool_->is_busy()) {  // It is, for a task that has tasks of its own.
      pool_->run(count, task, context);
      return;
    }
  }
  const FlushDenormals flush;
  for (int64_t at = 0; at < count; ++at) task(context, at, 0);
}

}  // namespace smoothcut::cpu
