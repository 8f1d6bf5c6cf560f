// The communicator for host memory. Nothing in it blocks inside MPI, so a rank that waits hears of a failure.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "kernels/ranks/modules.hpp"
#include "kernels/ranks/mpi_alarm.hpp"
#include "smoothcut/errors.hpp"

namespace smoothcut::mpi {
namespace {

constexpr int64_t kMessageBytes = int64_t{1} << 30;  // MPI counts in int.
constexpr int64_t kSummedAtOnce = int64_t{1} << 19;  // MPI copies them.

void check(int status, const char* action) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(std::string("MPI could not ") + action + ": " + text.data());
}

int asked(int (*question)(MPI_Comm, int*)) {
  int answer = 0;
  question(MPI_COMM_WORLD, &answer);
  return answer;
}

class MpiWorld final : public World {
 public:
  explicit MpiWorld(bool ends_mpi) : World(asked(MPI_Comm_rank), asked(MPI_Comm_size)), ends_mpi_(ends_mpi) {
    MPI_Comm_dup(MPI_COMM_WORLD, &ranks_);
    MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN);
    MPI_Comm on_host = MPI_COMM_NULL;
    check(MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, rank(), MPI_INFO_NULL, &on_host), "find the hosts");
    check(MPI_Bcast(&host_, 1, MPI_INT, 0, on_host), "find the hosts");
    MPI_Comm_free(&on_host);
  }

  ~MpiWorld() override {
    // The others may be anywhere, and waiting for them could last for ever.
    if (std::uncaught_exceptions() > 0) fail(EXIT_FAILURE, "smoothcut: a rank left on an error\n");
    MPI_Request all_done = MPI_REQUEST_NULL;
    MPI_Ibarrier(ranks_, &all_done);
    for (int done = 0; done == 0 && MPI_Test(&all_done, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS;) alarm_->listen();
    alarm_.reset();
    MPI_Comm_free(&ranks_);
    if (ends_mpi_) MPI_Finalize();
  }

  int host() const override { return host_; }
  [[noreturn]] void fail(int status, std::string_view line) override { alarm_->raise(status, line); }
  void while_waiting(std::function<void()> poll) override { poll_ = std::move(poll); }

  void all_reduce(int64_t* values, int64_t count) override {
    for (int64_t done = 0; done < count; done += kSummedAtOnce) {
      check(MPI_Iallreduce(MPI_IN_PLACE, values + done, static_cast<int>(std::min(kSummedAtOnce, count - done)),
                           MPI_INT64_T, MPI_SUM, ranks_, &pending_.emplace_back()),
            "start a sum");
      wait();
    }
  }

  void start_all_gather(void* data, Parts parts) override {
    // Each rank starts with its neighbour, so that they do not all turn to the same one.
    for (int step = 1; step < size(); ++step) {
      const int from = (rank() + size() - step) % size();
      post(MPI_Irecv, static_cast<char*>(data), parts, from, from);
      post(MPI_Isend, static_cast<char*>(data), parts, rank(), (rank() + step) % size());
    }
  }
  void finish_all_gather() override { wait(); }

  void exchange(const void* sent, Parts sent_parts, void* received, Parts received_parts) override {
    for (int step = 0; step < size(); ++step) {
      const int from = (rank() + size() - step) % size();
      const int to = (rank() + step) % size();
      post(MPI_Irecv, static_cast<char*>(received), received_parts, from, from);
      post(MPI_Isend, static_cast<const char*>(sent), sent_parts, to, to);
    }
    wait();
  }

 private:
  // Messages between two ranks keep their order, so pieces need no tags.
  template <class Call, class Byte>
  void post(Call call, Byte* data, Parts parts, int part, int peer) {
    for (int64_t at = parts[part]; at < parts[part + 1]; at += kMessageBytes) {
      const auto bytes = static_cast<int>(std::min(kMessageBytes, parts[part + 1] - at));
      check(call(data + at, bytes, MPI_BYTE, peer, 0, ranks_, &pending_.emplace_back()), "start a transfer");
    }
  }

  void wait() {
    for (MPI_Request& request : pending_) {
      for (int done = 0;;) {
        check(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "finish a transfer");
        if (done != 0) break;
        alarm_->listen();
        if (poll_) poll_();
      }
    }
    pending_.clear();
  }

  bool ends_mpi_;
  MPI_Comm ranks_ = MPI_COMM_NULL;
  int host_ = rank();
  std::optional<Alarm> alarm_{std::in_place};
  std::vector<MPI_Request> pending_;
  std::function<void()> poll_;
};

std::unique_ptr<World> start() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (ended != 0) throw Error("MPI has ended, and a process can start it only once");
  int level = 0;
  if (started == 0) check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level), "start");
  return std::make_unique<MpiWorld>(started == 0);
}

}  // namespace
}  // namespace smoothcut::mpi

const smoothcut::mpi::Module* smoothcut_mpi_module() {
  static constexpr smoothcut::mpi::Module kModule{SMOOTHCUT_VERSION, smoothcut::mpi::start};
  return &kModule;
}
