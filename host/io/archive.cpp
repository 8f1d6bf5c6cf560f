#include "host/io/archive.hpp"

#define ZLIB_CONST
#include <archive.h>
#include <archive_entry.h>
#include <zlib.h>

#include <algorithm>
#include <clocale>
#include <map>

#include "host/core/refuse.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostMembers = 100'000;

// libarchive does not compare gzip's checksum.
void gunzip(File& file) {
  constexpr size_t kStep = size_t{1} << 30U;  // zlib counts in 32 bits.
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  std::string_view left = file.bytes;
  bool ended = false;
  collect(file, [&](std::span<char> out) {
    const size_t room = std::min(kStep, out.size());
    stream.next_out = reinterpret_cast<Bytef*>(out.data());
    stream.avail_out = room;
    while (!ended && stream.avail_out == room) {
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
    return room - stream.avail_out;
  });
}

class Unpacker {
 public:
  Unpacker(std::string_view bytes, std::initializer_list<int (*)(archive*)> supports) {
    if (handle_ == nullptr) throw std::bad_alloc();
    for (const auto support : supports) support(handle_.get());
    if (archive_read_open_memory(handle_.get(), bytes.data(), bytes.size()) != ARCHIVE_OK) refuse_damage();
  }
  static Unpacker of_members(std::string_view bytes) {
    return {bytes, {archive_read_support_format_zip_seekable, archive_read_support_format_tar}};
  }

  /// Null at the end.
  archive_entry* next() {
    // libarchive gives names in the locale's encoding, and the C locale's is ASCII.
    static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    const locale_t before = uselocale(utf8);
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    uselocale(before);
    if (status < ARCHIVE_WARN) refuse_damage();
    return status == ARCHIVE_EOF ? nullptr : entry;
  }

  void read_into(File& file) {
    collect(file, [&](std::span<char> out) {
      const la_ssize_t got = archive_read_data(handle_.get(), out.data(), out.size());
      if (got < 0) refuse_damage();
      return static_cast<size_t>(got);
    });
  }

 private:
  [[noreturn]] void refuse_damage() const {
    const char* reason = archive_error_string(handle_.get());
    refuse("it cannot be unpacked, and may be damaged or cut off: {}",
           printable(reason != nullptr ? reason : "no reason"));
  }

  std::unique_ptr<archive, decltype(&archive_read_free)> handle_{archive_read_new(), archive_read_free};
};

// Each member's place among the entries. Of two with one name the later counts, as when it is unpacked.
std::map<std::string, size_t> members_of(std::string_view bytes) {
  std::map<std::string, size_t> members;
  Unpacker unpacker = Unpacker::of_members(bytes);
  for (size_t place = 0;; ++place) {
    archive_entry* const entry = unpacker.next();
    if (entry == nullptr) break;
    if (place == kMostMembers) refuse("it has more than {} members", kMostMembers);
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_pathname(entry) == nullptr) continue;
    const fs::path name = fs::path(printable(archive_entry_pathname(entry))).lexically_normal().relative_path();
    if (!is_hidden(name)) members[name] = place;
  }
  return members;
}

}  // namespace

void decompress(File& file) {
  const std::string_view bytes = file.bytes;
  if (bytes.starts_with("\x1f\x8b")) {
    gunzip(file);
    return;
  }
  const bool is_bzip2 = bytes.starts_with("BZh") && bytes.size() > 10 && bytes.substr(4, 6) == "1AY&SY";
  // The last is a frame for zstd to skip, with which pzstd starts.
  if (!is_bzip2 && !is_among(bytes.substr(0, 4), "\xfd\x37zX \x28\xb5\x2f\xfd \x04\x22\x4d\x18 \x50\x2a\x4d\x18"))
    return;
  Unpacker unpacker(
      bytes, {archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd,
              archive_read_support_filter_lz4, archive_read_support_format_raw});
  unpacker.next();
  unpacker.read_into(file);
}

bool is_archive(std::string_view bytes) {
  using namespace std::string_view_literals;
  return bytes.starts_with("PK\3\4") ||
         (bytes.size() >= 512 && (bytes.substr(257, 6) == "ustar\0"sv || bytes.substr(257, 8) == "ustar  \0"sv));
}

Folder open_archive(const File& file) {
  const auto members = std::make_shared<const std::map<std::string, size_t>>(members_of(file.bytes));
  if (members->empty()) refuse("it is an archive with no files");
  const std::string& first = members->begin()->first;
  std::string top(first.begin(), std::ranges::mismatch(first, members->rbegin()->first).in1);
  top.resize(top.rfind('/') + 1);
  Folder folder{.path = file.path, .top = top};
  for (const auto& [name, place] : *members) folder.names.push_back(name.substr(top.size()));
  folder.open = [file, members, top](const std::string& name) {
    Unpacker unpacker = Unpacker::of_members(file.bytes);
    for (size_t place = 0; place <= members->at(top + name); ++place) unpacker.next();
    File member{.path = file.path / name, .room = file.room};
    unpacker.read_into(member);
    return unwrapped(std::move(member));
  };
  return folder;
}

}  // namespace smoothcut::io
