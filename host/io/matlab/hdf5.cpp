#include "host/io/matlab/hdf5.hpp"

#include <hdf5.h>

#include <bit>
#include <cstring>

#include "host/io/matlab/module.hpp"

namespace smoothcut::hdf5 {
namespace {

constexpr const char* kDamaged = "is damaged or cut off";

class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

// One thread at a time, and no printing of HDF5's own.
class Turn {
 public:
  Turn() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

 private:
  std::scoped_lock<std::mutex> lock_{matlab::entered};
};

std::string code_of(hid_t type) {
  const size_t size = H5Tget_size(type);
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_STRING) return "O";
  if (kind == H5T_FLOAT) return size > 4 ? "f8" : "f4";
  if (kind == H5T_ENUM && size == 1) return "i1";  // h5py's booleans.
  if (kind != H5T_INTEGER || size > 8 || !std::has_single_bit(size)) return {};
  return (H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i') + std::to_string(size);
}

hid_t type_in_memory(hid_t stored) {
  if (H5Tget_class(stored) != H5T_FLOAT) return H5Tget_native_type(stored, H5T_DIR_ASCEND);
  return H5Tcopy(code_of(stored) == "f8" ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT);
}

// `read(type, memory)` is that of a data set or of an attribute.
template <class Read>
bool read_texts(hid_t type, size_t count, size_t most_bytes, const Read& read, std::vector<std::string>& texts) {
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> starts(count);
    const bool is_read = read(type, static_cast<void*>(starts.data())) >= 0;
    for (char* start : starts) {
      texts.emplace_back(start != nullptr && is_read ? start : "");
      if (is_read) H5free_memory(start);
    }
    return is_read;
  }
  const size_t length = H5Tget_size(type);
  if (length == 0 || count > most_bytes / length) return false;
  std::vector<char> letters(count * length);
  if (read(type, letters.data()) < 0) return false;
  for (size_t at = 0; at < letters.size(); at += length)
    texts.emplace_back(&letters[at], strnlen(&letters[at], length));
  return true;
}

herr_t add_attribute(hid_t owner, const char* name, const H5A_info_t* /*info*/, void* entry) {
  constexpr hssize_t kMostValues = 1 << 20;
  const Handle attribute(H5Aopen(owner, name, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)));
  if (count < 0 || count > kMostValues) return 0;
  std::vector<std::string>& values = static_cast<Entry*>(entry)->attributes[name];
  const auto read = [&](hid_t as, void* memory) { return count == 0 ? 0 : H5Aread(attribute, as, memory); };
  if (H5Tget_class(type) == H5T_STRING) return read_texts(type, count, 64 * kMostValues, read, values) ? 0 : -1;
  std::vector<std::int64_t> numbers(H5Tget_class(type) == H5T_INTEGER ? count : 0);
  if (!numbers.empty() && read(H5T_NATIVE_INT64, numbers.data()) < 0) return -1;
  for (const std::int64_t number : numbers) values.push_back(std::to_string(number));
  return 0;
}

herr_t add_entry(hid_t top, const char* name, const H5L_info_t* link, void* entries) {
  if (link->type != H5L_TYPE_HARD) return 0;
  const Handle object(H5Oopen(top, name, H5P_DEFAULT));
  if (object < 0) return -1;
  Entry& entry = (*static_cast<std::map<std::string, Entry>*>(entries))[name];
  entry.is_group = H5Iget_type(object) == H5I_GROUP;
  if (H5Iget_type(object) == H5I_DATASET) {
    // Its values might lie in any other file of this machine.
    const Handle storage(H5Dget_create_plist(object));
    if (H5Pget_external_count(storage) != 0 || H5Pget_layout(storage) == H5D_VIRTUAL) return 0;
    std::vector<hsize_t> extents(H5S_MAX_RANK);
    extents.resize(std::max(0, H5Sget_simple_extent_dims(Handle(H5Dget_space(object)), extents.data(), nullptr)));
    entry.shape.assign(extents.begin(), extents.end());
    entry.type = code_of(Handle(H5Dget_type(object)));
  }
  return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add_attribute, &entry) < 0 ? -1 : 0;
}

std::string why_unread(hid_t set) {
  if (H5Pall_filters_avail(Handle(H5Dget_create_plist(set))) != 0) return kDamaged;
  return "is compressed in a way that HDF5 alone cannot unpack, such as lzf; save it with gzip or without compression";
}

class FileReader final : public Reader {
 public:
  explicit FileReader(size_t most_bytes) : most_bytes_(most_bytes) {}
  ~FileReader() override {
    const Turn turn;
    if (file_ >= 0) H5Fclose(file_);
  }

  std::string open(const std::string& path, std::string_view bytes, std::map<std::string, Entry>& entries) override {
    const Turn turn;
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(access, true, true);  // Many shared file systems have no locks.
    if (path.empty()) {
      H5Pset_fapl_core(access, size_t{1} << 20U, false);
      H5Pset_file_image(access, const_cast<char*>(bytes.data()), bytes.size());
    }
    // A file in memory needs a name that none on disk has.
    file_ = H5Fopen(path.empty() ? "/dev/null/unpacked" : path.c_str(), H5F_ACC_RDONLY, access);
    if (file_ < 0) return "is damaged or cut off, or another program is writing it";
    return H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, add_entry, &entries) < 0 ? kDamaged : "";
  }

  std::string read(const std::string& name, std::span<char> values) override {
    const Turn turn;
    const Handle set(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    const Handle type(type_in_memory(Handle(H5Dget_type(set))));
    if (H5Sget_simple_extent_npoints(Handle(H5Dget_space(set))) * H5Tget_size(type) != values.size()) return kDamaged;
    return H5Dread(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) < 0 ? why_unread(set) : "";
  }

  std::string read(const std::string& name, std::vector<std::string>& texts) override {
    const Turn turn;
    const Handle set(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
    const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Dget_space(set)));
    const auto read = [&](hid_t as, void* memory) { return H5Dread(set, as, H5S_ALL, H5S_ALL, H5P_DEFAULT, memory); };
    if (count == 0) return {};
    return count > 0 && read_texts(Handle(H5Dget_type(set)), count, most_bytes_, read, texts) ? "" : why_unread(set);
  }

 private:
  hid_t file_ = -1;
  size_t most_bytes_;
};

}  // namespace
}  // namespace smoothcut::hdf5

const smoothcut::hdf5::Module* smoothcut_hdf5_module() {
  using namespace smoothcut::hdf5;
  static constexpr Module kModule{SMOOTHCUT_VERSION, [](size_t most_bytes) -> std::unique_ptr<Reader> {
                                    return std::make_unique<FileReader>(most_bytes);
                                  }};
  return &kModule;
}
