// A libFuzzer target for the reader of models; tools/fuzz builds and runs it. Any bytes must give either an InputError,
// or a model that can be written again and used.
//
// The size and the checksum in the header are put right first, or the fuzzer would never get past them.
#include <zlib.h>

#include <cstdlib>
#include <cstring>
#include <sstream>

#include "smoothcut/smoothcut.hpp"

namespace smoothcut {
namespace {

std::string sealed(std::string bytes) {
  constexpr size_t kSizeAt = 20;
  constexpr size_t kBodyAt = 32;
  if (bytes.size() < kBodyAt) return bytes;
  const uint64_t size = bytes.size() - kBodyAt;
  const auto sum = static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(&bytes[kBodyAt]), size));
  std::memcpy(&bytes[kSizeAt], &size, sizeof(size));
  std::memcpy(&bytes[kSizeAt + sizeof(size)], &sum, sizeof(sum));
  return bytes;
}

std::string bytes_of(const Model& model) {
  std::ostringstream out;
  write_model(out, model);
  return std::move(out).str();
}

void use(const Model& model) {
  static Device device({.threads = 1});
  const Dataset data = generate({.nodes = 48,
                                 .edges = 96,
                                 .features = static_cast<int>(static_cast<int>(std::min<int64_t>(model.columns, 64))),
                                 .clusters = 2});
  const Layout layout{data.adjacency.view()};
  match_nodes(model, layout, data.feature_view());
  const std::vector<int32_t> rows = *match_nodes(model, layout, data.feature_view(), {}, Known::rows);
  const Result result = assign(device, layout, data.feature_view(), {model, rows}, true);
  for (const int32_t cluster : result.best().clusters) {
    if (cluster < 0 || cluster >= std::ssize(model.numbers)) std::abort();
  }
}

void read(std::string bytes) {
  Model model;
  try {
    model = model_from_bytes(sealed(std::move(bytes)));
  } catch (const InputError&) {
    return;
  }
  const std::string written = bytes_of(model);
  if (bytes_of(model_from_bytes(written)) != written) std::abort();
  try {
    use(model);
  } catch (const Error& error) {  // Its numbers may be absurd.
    if (error.what()[0] == '\0') std::abort();
  }
}

}  // namespace
}  // namespace smoothcut

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  smoothcut::read({reinterpret_cast<const char*>(data), size});
  return 0;
}
