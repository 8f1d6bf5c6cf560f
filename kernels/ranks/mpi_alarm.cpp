#include "kernels/ranks/mpi_alarm.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

namespace smoothcut::mpi {
namespace {

using namespace std::chrono_literals;

// Far longer than a message takes, so that ranks which fail at the same moment know of each other.
constexpr auto kPatience = 2s;

bool finish_in_time(std::vector<MPI_Request>& requests) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (int done = 0; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(200us)) {
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    if (done != 0) return true;
  }
  return false;
}

}  // namespace

Alarm::Alarm() { MPI_Comm_dup(MPI_COMM_WORLD, &ranks_); }

Alarm::~Alarm() { MPI_Comm_free(&ranks_); }

void Alarm::listen() {
  int heard = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 0, ranks_, &heard, MPI_STATUS_IGNORE);
  if (heard != 0) leave(0, {});
}

void Alarm::raise(int status, std::string_view line) {
  // A probe may only take in what has arrived, and show it to a later one.
  for (int probe = 0; probe < 64; ++probe) listen();
  leave(status, line);
}

void Alarm::leave(int status, std::string_view line) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(ranks_, &rank);
  MPI_Comm_size(ranks_, &size);
  std::vector<int> statuses(size);
  std::vector<MPI_Request> answers(size);
  std::vector<MPI_Request> told(size);
  for (int peer = 0; peer < size; ++peer) {
    MPI_Irecv(&statuses[peer], 1, MPI_INT, peer, 0, ranks_, &answers[peer]);
    MPI_Isend(&status, 1, MPI_INT, peer, 0, ranks_, &told[peer]);
  }
  const bool all_answered = finish_in_time(answers);
  const auto speaker = std::ranges::find_if(statuses, [](int heard) { return heard != 0; });
  const int agreed = speaker == statuses.end() ? EXIT_FAILURE : *speaker;
  const bool speaks = speaker - statuses.begin() == rank;
  if (speaks) std::fwrite(line.data(), 1, line.size(), stderr);
  std::fflush(nullptr);

  if (all_answered) {
    // A launcher ends all ranks as soon as one exits, so none may go before the line is out.
    MPI_Ibarrier(ranks_, &told.emplace_back());
    if (finish_in_time(told)) std::_Exit(agreed);
  } else if (!speaks) {
    std::this_thread::sleep_for(kPatience);
  }
  MPI_Abort(MPI_COMM_WORLD, agreed);
  std::_Exit(agreed);
}

}  // namespace smoothcut::mpi
