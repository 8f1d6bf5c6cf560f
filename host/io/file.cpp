#include "host/io/file.hpp"

#define ZLIB_CONST
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cstdio>
#include <cstdlib>
#include <span>

#include "host/core/refuse.hpp"
#include "host/io/words.hpp"
#include "kernels/cpu/allowance.hpp"

namespace smoothcut::io {
namespace {

constexpr size_t kStep = size_t{1} << 30U;  // zlib counts in 32 bits.

[[noreturn]] void refuse_errno() {
  if (errno == ENOENT) refuse("there is no such file");
  if (errno == ENOMEM) throw std::bad_alloc();
  refuse("{}", std::generic_category().message(errno));
}

// Collects a stream of unknown length. `read` returns zero at its end.
void collect(File& file, const std::function<size_t(std::span<char>)>& read) {
  const size_t limit = cpu::usable_memory() / 2;
  std::unique_ptr<char, decltype(&std::free)> memory(nullptr, std::free);
  size_t size = 0;
  for (size_t capacity = 0, got = 1; got > 0; size += got) {
    if (size == capacity) {
      if (size == limit) refuse("it unpacks to more than {} bytes, half of the memory that it may use", limit);
      capacity = std::min(limit, std::max<size_t>(2 * capacity, 1U << 16U));
      // realloc moves a large block's pages, where a vector would copy them.
      void* grown = std::realloc(memory.get(), capacity);
      if (grown == nullptr) throw std::bad_alloc();
      std::ignore = memory.release();
      memory.reset(static_cast<char*>(grown));
    }
    got = read({memory.get() + size, std::min(kStep, capacity - size)});
  }
  file.bytes = {memory.get(), size};
  file.owner = std::move(memory);
  file.on_disk = false;
}

void gunzip(File& file) {
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  std::string_view left = file.bytes;
  bool ended = false;
  collect(file, [&](std::span<char> out) {
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = out.size();
    while (!ended && stream.avail_out == out.size()) {
      stream.next_in = reinterpret_cast<const Bytef*>(left.data());
      stream.avail_in = std::min(kStep, left.size());
      const int status = inflate(&stream, Z_NO_FLUSH);
      left.remove_prefix(reinterpret_cast<const char*>(stream.next_in) - left.data());
      if (status == Z_STREAM_END) {  // Another member may follow, or padding.
        ended = left.find_first_not_of('\0') == std::string_view::npos;
        inflateReset(&stream);
      } else if (status != Z_OK) {
        refuse("its gzip data is damaged or cut off");
      }
    }
    return out.size() - stream.avail_out;
  });
}

struct Unmap {
  size_t size;
  void operator()(void* address) const { munmap(address, size); }
};

}  // namespace

bool is_mapping(const Owner& owner) { return std::get_deleter<Unmap>(owner) != nullptr; }

std::string File::extension() const {
  const std::filesystem::path name = lower(path.filename().string());
  return name.extension() == ".gz" ? name.stem().extension() : name.extension();
}

File load_file(const std::filesystem::path& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> handle(std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status{};
  if (handle == nullptr || fstat(fileno(handle.get()), &status) != 0) refuse_errno();
  if (S_ISDIR(status.st_mode)) refuse("it is a folder, not a file");

  File file{.path = path, .on_disk = true};
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    const auto size = static_cast<size_t>(status.st_size);
    void* mapping = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(handle.get()), 0);
    if (mapping == MAP_FAILED) refuse_errno();
    file.owner = std::shared_ptr<void>(mapping, Unmap{size});
    file.bytes = {static_cast<const char*>(mapping), size};
  } else {
    collect(file, [&](std::span<char> out) {
      const ssize_t got = read(fileno(handle.get()), out.data(), out.size());
      if (got < 0) refuse_errno();
      return static_cast<size_t>(got);
    });
  }
  if (file.bytes.starts_with("\x1f\x8b")) gunzip(file);
  return file;
}

void prefer_huge_pages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20U;
  if (bytes >= 2 * kHugePage && std::align(kHugePage, 1, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

std::shared_ptr<char> allocate_bytes(size_t count) {
  void* memory = std::malloc(count + 1);
  if (memory == nullptr) throw std::bad_alloc();
  prefer_huge_pages(memory, count);
  return {static_cast<char*>(memory), std::free};
}

}  // namespace smoothcut::io
