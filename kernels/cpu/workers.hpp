// The threads of the CPU's kernels. A fit is thousands of short parallel steps, and OpenMP ends each by spinning until
// all of its threads have had a core, with a policy that only the environment can set. Here a step ends when its tasks
// are done, whoever did them, and a thread that waits gives way to others and then sleeps.
#pragma once

#include <cstdint>
#include <memory>

namespace smoothcut::cpu {

class Workers {
 public:
  /// `thread` is below the number of threads, and no two running tasks of one call share it.
  using Task = void (*)(const void* context, std::int64_t task, int thread);

  /// The caller is one of the threads. The others start with the first parallel step, as far as the system allows.
  explicit Workers(int threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  /// Runs the tasks from 0 to `count`, and throws the first thing that one of them threw.
  void run(std::int64_t count, Task task, const void* context);

 private:
  class Pool;
  void forget_parents_pool();

  int threads_;
  std::unique_ptr<Pool> pool_;
};

}  // namespace smoothcut::cpu
