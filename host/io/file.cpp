#include "host/io/file.hpp"

#include <iconv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <span>

#include "host/core/refuse.hpp"
#include "host/io/archive.hpp"
#include "host/io/limits.hpp"
#include "host/io/spilling.hpp"
#include "host/io/words.hpp"
#include "kernels/cpu/allowance.hpp"

namespace smoothcut::io {
namespace {

[[noreturn]] void refuse_errno() {
  if (errno == ENOENT) refuse("there is no such file");
  if (errno == ENOMEM) throw std::bad_alloc();
  refuse("{}", std::generic_category().message(errno));
}

// A spreadsheet's "Unicode text", and what PowerShell's > writes.
void decode_utf16(File& file) {
  const std::unique_ptr<void, decltype(&iconv_close)> decoder(iconv_open("UTF-8", "UTF-16"), iconv_close);
  char* from = const_cast<char*>(file.bytes.data());
  size_t left = file.bytes.size();
  const std::shared_ptr<char> memory = allocate_bytes(left / 2 * 3);
  char* to = memory.get();
  size_t room = left / 2 * 3;
  if (iconv(decoder.get(), &from, &left, &to, &room) != 0) refuse("its UTF-16 text is damaged or cut off");
  file.bytes = {memory.get(), to};
  file.owner = memory;
  file.on_disk = false;
}

struct Unmap {
  size_t size;
  void operator()(void* address) const { unmap(address, size); }
};

}  // namespace

bool is_mapping(const Owner& owner) { return std::get_deleter<Unmap>(owner) != nullptr; }

std::string plain_name(const std::string& name) {
  std::filesystem::path path = lower(name);
  if (is_among(path.extension().native(), ".gz .bz2 .xz .zst .lz4")) path.replace_extension();
  return path;
}

std::string File::extension() const { return std::filesystem::path(plain_name(path)).extension(); }

size_t room_of(const File& file) {
  const size_t most = is_memory_limited() ? std::numeric_limits<size_t>::max() / 4 : cpu::usable_memory() / 2;
  if (file.room > 0 || file.bytes.empty()) return file.room > 0 ? file.room : most;
  return std::min(most, kAlwaysUnpacked + kBestDeflateRatio * file.bytes.size());
}

void collect(File& file, const std::function<size_t(std::span<char>)>& read) {
  const size_t limit = room_of(file);
  std::unique_ptr<char, decltype(&release_pageable)> memory(nullptr, release_pageable);
  size_t size = 0;
  for (size_t capacity = 0, got = 1; got > 0; size += got) {
    if (size == capacity) {
      if (size == limit)
        refuse("it unpacks to more than the limit of {} bytes, which is {}", limit,
               limit == cpu::usable_memory() / size_t{2}
                   ? "half of the memory; smoothcut convert --memory-limit can take more"
                   : "over 1,032 times its size; if that is right, unpack it first");
      capacity = std::min(limit, std::max<size_t>(2 * capacity, 1U << 16U));
      void* grown = resize_pageable(memory.get(), size, capacity);
      std::ignore = memory.release();
      memory.reset(static_cast<char*>(grown));
    }
    got = read({memory.get() + size, capacity - size});
  }
  file.bytes = {memory.get(), size};
  file.owner = std::move(memory);
  file.on_disk = false;
}

File unwrapped(File file) {
  file.room = room_of(file);
  decompress(file);
  if (file.bytes.starts_with("\xff\xfe") || file.bytes.starts_with("\xfe\xff")) decode_utf16(file);
  return file;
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
    watch_mapping(mapping, size);
    file.bytes = {static_cast<const char*>(mapping), size};
  } else {
    collect(file, [&](std::span<char> out) {
      const ssize_t got = read(fileno(handle.get()), out.data(), out.size());
      if (got < 0) refuse_errno();
      return static_cast<size_t>(got);
    });
  }
  return unwrapped(std::move(file));
}

void prefer_huge_pages(void* memory, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20U;
  if (bytes >= 2 * kHugePage && !is_memory_limited() && std::align(kHugePage, 1, memory, bytes) != nullptr)
    madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

std::shared_ptr<char> allocate_bytes(size_t count) {
  void* memory = allocate_pageable(count + 1);
  prefer_huge_pages(memory, count);
  return {static_cast<char*>(memory), release_pageable};
}

}  // namespace smoothcut::io
