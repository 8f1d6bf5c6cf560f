// How ranks agree on one message and one status when any of them fail, whatever the others are doing.
//
// A rank that fails tells all others. One that has heard of a failure, while it waits or before it fails itself, tells
// all that it is leaving. The lowest of those that failed unprompted speaks. Once all have answered they exit together;
// if some are busy or stuck, the speaker has the launcher end them.
#pragma once

#include <mpi.h>

#include <string_view>

namespace smoothcut::mpi {

class Alarm {
 public:
  Alarm();
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  /// Does not return if another rank has failed.
  void listen();
  [[noreturn]] void raise(int status, std::string_view line);

 private:
  /// A status of zero says that this rank only follows.
  [[noreturn]] void leave(int status, std::string_view line);

  MPI_Comm ranks_ = MPI_COMM_NULL;
};

}  // namespace smoothcut::mpi
