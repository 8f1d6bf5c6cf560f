#include "tests/simulator/ptx/fat_binary.hpp"

#include <fatbinary_section.h>
#include <zstd.h>

#include <cstdint>

#include "tests/simulator/fault.hpp"

namespace simulator {
namespace {

// NVIDIA does not document these two. They are as nvcc 13 writes them.
struct Header {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t bytes;
};

struct Entry {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t bytes;
  uint32_t packed_bytes;  // Zero if it is not compressed.
  uint32_t unused[2];
  uint32_t architecture;
  uint64_t more_unused[3];
  uint64_t unpacked_bytes;
};

constexpr uint32_t kMagic = 0xba55ed50;
constexpr uint16_t kPtx = 1;

std::string text_of(const Entry& entry) {
  const char* data = reinterpret_cast<const char*>(&entry) + entry.header_bytes;
  if (entry.packed_bytes == 0) return {data, entry.bytes};
  std::string text(entry.unpacked_bytes, '\0');
  if (ZSTD_isError(ZSTD_decompress(text.data(), text.size(), data, entry.packed_bytes)) != 0)
    fault("the PTX is not compressed with Zstandard");
  return text;
}

}  // namespace

std::string extract_ptx(const void* wrapper, int capability) {
  const auto* start = reinterpret_cast<const char*>(static_cast<const __fatBinC_Wrapper_t*>(wrapper)->data);
  const auto& header = *reinterpret_cast<const Header*>(start);
  if (header.magic != kMagic) fault("an object has no fat binary of a known format");
  const Entry* best = nullptr;
  for (uint64_t at = 0; at < header.bytes;) {
    const auto& entry = *reinterpret_cast<const Entry*>(start + header.header_bytes + at);
    const bool runs = entry.kind == kPtx && static_cast<int>(entry.architecture) <= capability;
    if (runs && (best == nullptr || entry.architecture > best->architecture)) best = &entry;
    at += entry.header_bytes + entry.bytes;
  }
  if (best == nullptr) fault("an object has no PTX for this device; put 80 or 90 in CMAKE_CUDA_ARCHITECTURES");
  return text_of(*best);
}

}  // namespace simulator
