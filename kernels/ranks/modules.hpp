// How the library reaches MPI and NCCL, which are modules that it loads on demand.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "kernels/communicator.hpp"

namespace smoothcut::mpi {

/// All ranks that the launcher started, with pointers to host memory. MPI ends when it goes.
class World : public Communicator {
 public:
  using Communicator::Communicator;

  /// The lowest rank on this rank's host.
  virtual int host() const = 0;
  /// Ends every rank. Of those that call it at about the same time, one writes its line to standard error.
  [[noreturn]] virtual void fail(int status, std::string_view line) = 0;
  /// It is called again and again while this rank waits. If it throws, MPI can no longer be used.
  virtual void while_waiting(std::function<void()> poll) = 0;
};

struct Module {
  const char* version;  ///< Must be the library's own.
  std::unique_ptr<World> (*start)();
};

inline constexpr const char* kModuleFile = "libsmoothcut_mpi.so";
inline constexpr const char* kModuleSymbol = "smoothcut_mpi_module";

}  // namespace smoothcut::mpi

namespace smoothcut::nccl {

struct Module {
  const char* version;
  /// The ranks of `world`, each with a GPU of its own, whose back end works on `stream`.
  std::unique_ptr<Communicator> (*open)(Communicator& world, int ordinal, std::uintptr_t stream);
};

inline constexpr const char* kModuleFile = "libsmoothcut_nccl.so";
inline constexpr const char* kModuleSymbol = "smoothcut_nccl_module";

}  // namespace smoothcut::nccl

extern "C" [[gnu::visibility("default")]] const smoothcut::mpi::Module* smoothcut_mpi_module();
extern "C" [[gnu::visibility("default")]] const smoothcut::nccl::Module* smoothcut_nccl_module();
