#include "host/io/npz.hpp"

#include "host/support.hpp"

namespace smoothcut {
namespace {

namespace fs = std::filesystem;

ZipArchive open_archive(const fs::path& path, int flags) {
  if (fs::is_directory(path)) refuse("it is a folder, not a file");
  int code = 0;
  ZipArchive archive(zip_open(path.c_str(), flags, &code), zip_discard);
  if (archive != nullptr) return archive;
  if (code == ZIP_ER_NOENT) refuse("there is no such file");
  if (code == ZIP_ER_NOZIP) refuse("it is cut off, or is not an .npz file");
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  refuse("{}", reason);
}

}  // namespace

NpzReader::NpzReader(const fs::path& path)
    : archive_(open_archive(path, ZIP_RDONLY)), file_bytes_(static_cast<int64_t>(fs::file_size(path))) {}

std::vector<std::string> NpzReader::names() const {
  std::vector<std::string> found;
  for (int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    if (const char* name = zip_get_name(archive_.get(), i, 0)) found.push_back(fs::path(name).stem());
  }
  return found;
}

bool NpzReader::has(const std::string& name) const {
  return zip_name_locate(archive_.get(), (name + ".npy").c_str(), ZIP_FL_NOCASE) >= 0;
}

ByteSource NpzReader::open(const std::string& name) const {
  constexpr uint64_t kBestDeflateRatio = 1032;
  zip_stat_t status{};
  if (zip_stat(archive_.get(), (name + ".npy").c_str(), ZIP_FL_NOCASE, &status) != 0)
    refuse("it has no array {}", name);
  if (status.size / kBestDeflateRatio > static_cast<uint64_t>(file_bytes_)) {
    refuse("{} claims {} bytes, more than the file can hold", name, status.size);
  }
  zip_file_t* opened = zip_fopen_index(archive_.get(), status.index, 0);
  if (opened == nullptr) refuse("{} is damaged: {}", name, zip_strerror(archive_.get()));
  const std::shared_ptr<zip_file_t> file(opened, zip_fclose);
  const auto size = static_cast<int64_t>(status.size);
  return {name, size, [file, name, left = size](std::span<char> bytes) mutable {
            left -= std::ssize(bytes);
            char beyond = 0;  // The checksum is only compared by a read at the end.
            if (zip_fread(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
                (left == 0 && zip_fread(file.get(), &beyond, 1) != 0)) {
              refuse("{} is damaged or cut off: {}", name, zip_file_strerror(file.get()));
            }
          }};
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

}  // namespace smoothcut
