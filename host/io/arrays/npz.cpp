#include "host/io/arrays/npz.hpp"

#include <zlib.h>

#include <map>

#include "host/core/refuse.hpp"
#include "host/core/threads.hpp"
#include "host/io/limits.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

using ZipFile = std::unique_ptr<zip_file_t, decltype(&zip_fclose)>;

[[noreturn]] void refuse_archive(int code) {
  if (code == ZIP_ER_NOENT) refuse("there is no such file");
  if (code == ZIP_ER_NOZIP) refuse("it is cut off, or is not an .npz file");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  refuse("{}", reason);
}

ZipArchive open_archive(const fs::path& path, int flags) {
  if (fs::is_directory(path)) refuse("it is a folder, not a file");
  int code = 0;
  ZipArchive archive(zip_open(path.c_str(), flags, &code), zip_discard);
  if (archive == nullptr) refuse_archive(code);
  return archive;
}

// Reading through the path keeps the file's pages out of this process's memory.
ZipArchive open_archive(const File& file) {
  if (file.on_disk) return open_archive(file.path, ZIP_RDONLY);
  if (file.bytes.empty()) refuse_archive(ZIP_ER_NOZIP);
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_buffer_create(file.bytes.data(), file.bytes.size(), 0, &error);
  ZipArchive archive(zip_open_from_source(source, ZIP_RDONLY, &error), zip_discard);
  if (archive != nullptr) return archive;
  zip_source_free(source);
  refuse_archive(zip_error_code_zip(&error));
}

class Member {
 public:
  Member(const File& file, const zip_stat_t& status, std::string name)
      : file_(file), status_(status), name_(std::move(name)), archive_(open_archive(file)), stream_(open(archive_)) {}

  void read(std::span<char> bytes) {
    const bool is_rest = done_ + bytes.size() == status_.size;
    const size_t threads = std::min<size_t>(omp_get_max_threads(), bytes.size() / kBytesForThread);
    if (is_rest && threads > 1 && status_.comp_method == ZIP_CM_STORE && done_ < kBytesForThread) {
      read_rest(bytes, threads);
      return;
    }
    done_ += bytes.size();
    char beyond = 0;  // The checksum is only compared by a read at the end.
    if (!fill(stream_, bytes) || (is_rest && zip_fread(stream_.get(), &beyond, 1) != 0))
      refuse("{} is damaged or cut off: {}", name_, zip_file_strerror(stream_.get()));
  }

 private:
  static constexpr size_t kBytesForThread = size_t{4} << 20U;

  ZipFile open(const ZipArchive& archive) const {
    ZipFile stream(zip_fopen_index(archive.get(), status_.index, 0), zip_fclose);
    if (stream == nullptr) refuse("{} is damaged: {}", name_, zip_strerror(archive.get()));
    return stream;
  }

  static bool fill(const ZipFile& stream, std::span<char> bytes) {
    constexpr size_t kStep = size_t{1} << 20U;  // What is read is still in the cache for its checksum.
    for (size_t at = 0; at < bytes.size(); at += kStep) {
      const size_t count = std::min(kStep, bytes.size() - at);
      if (std::cmp_not_equal(zip_fread(stream.get(), bytes.data() + at, count), count)) return false;
    }
    return true;
  }

  // Each thread seeks to a slice of a member that is not compressed. libzip then compares no checksum, so this does.
  void read_rest(std::span<char> bytes, size_t threads) {
    const auto checksum = [](std::span<const char> part) {
      return crc32_z(0, reinterpret_cast<const Bytef*>(part.data()), part.size());
    };
    const auto slice = [&](size_t i) {
      return std::span(bytes.data() + bytes.size() * i / threads, bytes.data() + bytes.size() * (i + 1) / threads);
    };
    std::vector<ZipArchive> archives;
    std::vector<ZipFile> streams;
    streams.reserve(threads);
    for (size_t i = 0; i < threads; ++i) streams.push_back(open(archives.emplace_back(open_archive(file_))));
    std::vector<char> header(done_);
    bool whole = fill(open(archive_), header);
    std::vector<uLong> sums(threads);
#pragma omp parallel for reduction(&& : whole)
    for (size_t i = 0; i < threads; ++i) {
      const auto start = static_cast<zip_int64_t>(done_) + (slice(i).data() - bytes.data());
      whole = whole && zip_fseek(streams[i].get(), start, SEEK_SET) == 0 && fill(streams[i], slice(i));
      sums[i] = whole ? checksum(slice(i)) : 0;
    }
    uLong sum = checksum(header);
    for (size_t i = 0; i < threads; ++i) sum = crc32_combine(sum, sums[i], std::ssize(slice(i)));
    if (!whole || sum != status_.crc) refuse("{} is damaged or cut off", name_);
  }

  File file_;
  zip_stat_t status_;
  std::string name_;
  ZipArchive archive_;
  ZipFile stream_;
  size_t done_ = 0;
};

}  // namespace

ArrayStore open_npz(const File& file) {
  const ZipArchive archive = open_archive(file);
  std::map<std::string, zip_stat_t> members;
  ArrayStore store{.format = "NumPy archive"};
  for (int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
    zip_stat_t status{};
    if (zip_stat_index(archive.get(), i, 0, &status) != 0) refuse("it is damaged: {}", zip_strerror(archive.get()));
    const fs::path name = printable(status.name);
    if (lower(name.extension().string()) == ".npy" && !name.stem().string().starts_with('.') &&
        members.emplace(name.stem(), status).second) {
      store.names.push_back(name.stem());
    }
  }
  if (members.empty()) refuse("it is a zip archive with no NumPy arrays");
  store.open = [file, members](const std::string& name) {
    const zip_stat_t& status = members.at(name);
    if (status.size / kBestDeflateRatio > file.bytes.size())
      refuse("{} claims {} bytes, more than the file can hold", name, status.size);
    if (!file.on_disk && status.size > room_of(file))
      refuse("{} unpacks to more than the limit of {} bytes for this file", name, room_of(file));
    const auto member = std::make_shared<Member>(file, status, name);
    return open_npy(
        {name, static_cast<int64_t>(status.size), [member](std::span<char> bytes) { member->read(bytes); }});
  };
  return store;
}

NpzWriter::NpzWriter(const fs::path& path) : archive_(open_archive(path, ZIP_CREATE | ZIP_TRUNCATE)) {}

void NpzWriter::add_file(const std::string& name, std::string bytes) {
  constexpr time_t kFixedTime = 946'771'200;  // So that equal arrays give equal files.
  const std::string& content = contents_.emplace_back(std::move(bytes));
  zip_source_t* source = zip_source_buffer(archive_.get(), content.data(), content.size(), 0);
  const zip_int64_t index = zip_file_add(archive_.get(), (name + ".npy").c_str(), source, 0);
  if (index < 0) {
    zip_source_free(source);
    throw Error(zip_strerror(archive_.get()));
  }
  zip_set_file_compression(archive_.get(), index, ZIP_CM_STORE, 0);
  zip_file_set_mtime(archive_.get(), index, kFixedTime, 0);
}

void NpzWriter::commit() {
  if (zip_close(archive_.get()) != 0) refuse("{}", zip_strerror(archive_.get()));
  std::ignore = archive_.release();  // Closing freed it.
}

}  // namespace smoothcut::io
