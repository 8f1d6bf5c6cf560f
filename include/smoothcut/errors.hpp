#pragma once

#include <stdexcept>

namespace smoothcut {

/// The base of every error that the library throws. The message is one line that names the cause.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The data or the options are at fault.
struct InputError : Error {
  using Error::Error;
};

/// The job does not fit the device or the memory limit.
struct MemoryError : Error {
  using Error::Error;
};

/// The driver or a vendor library failed.
struct DeviceError : Error {
  using Error::Error;
};

/// Training produced a loss or a gradient that is not finite.
struct DivergenceError : Error {
  using Error::Error;
};

/// The progress callback asked to stop.
struct Cancelled : Error {
  Cancelled() : Error("interrupted") {}
};

}  // namespace smoothcut
