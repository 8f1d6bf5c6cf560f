// MATLAB files of versions 5 to 7.3, shown as the arrays that NumPy and SciPy would save.
#include <unistd.h>

#include <fstream>

#include "host/core/module.hpp"
#include "host/core/refuse.hpp"
#include "host/io/arrays/hdf5_file.hpp"
#include "host/io/limits.hpp"
#include "host/io/matlab/module.hpp"
#include "host/io/words.hpp"

namespace smoothcut::io {
namespace {

namespace fs = std::filesystem;

template <class T>
std::string_view bytes_of(std::span<const T> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

void add_names(std::vector<std::string>& names, const std::string& name, bool is_sparse) {
  if (printable(name) != name || name.find_first_of(".#") != std::string::npos) return;
  if (!is_sparse) names.push_back(name);
  for (const char* member : {".indptr", ".indices", ".data", ".shape", ".format"}) {
    if (is_sparse) names.push_back(name + member);
  }
}

// Version 7.3 is HDF5, with each array's axes reversed. matio does not know the classes in those that hdf5storage
// wrote.
StoredArray open_in_hdf5(const Hdf5File& file, const std::string& full_name) {
  const std::string name = full_name.substr(0, full_name.find('.'));
  const std::string member = full_name.substr(name.size());
  const std::vector<std::string> kind = file.attribute(name, "MATLAB_class");
  const bool is_real = kind.size() == 1 && (is_among(kind[0], "double single logical") || kind[0].find("int") < 2);
  if (!is_real || !file.attribute(name, "MATLAB_empty").empty()) refuse("{} is not a matrix of real numbers", name);
  if (member == ".format") return array_of("S3", std::vector{'c', 's', 'c'});
  if (member == ".indptr") return file.array(name + "/jc");
  if (member == ".shape") {
    const int64_t rows = to_digits(file.attribute(name, "MATLAB_sparse").front()).value_or(-1);
    return array_of("i8", std::vector{rows, file.checked_count(name + "/jc") - 1});
  }
  if (!member.empty()) {  // A matrix of zeros has neither.
    const std::string part = name + (member == ".data" ? "/data" : "/ir");
    return file.has(part) ? file.array(part) : array_of("i8", std::vector<int64_t>());
  }
  StoredArray array = file.array(name);
  std::ranges::reverse(array.shape);
  array.column_major = true;
  return array;
}

class MatlabFile {
 public:
  explicit MatlabFile(const File& file)
      : module_(load_module<matlab::Module, Error>(matlab::kModuleFile, matlab::kModuleSymbol, "the MATLAB reader")),
        path_(file.path),
        most_values_(kBestDeflateRatio * std::ssize(file.bytes)) {
    if (file.on_disk) return;
    // matio reads only files.
    path_ = fs::temp_directory_path() / "smoothcut-XXXXXX";
    const int descriptor = mkstemp(path_.data());
    if (descriptor < 0) throw Error("cannot make a temporary file like " + path_);
    close(descriptor);
    remover_ = std::shared_ptr<void>(nullptr, [path = path_](void* /*nothing*/) { unlink(path.c_str()); });
    if (!(std::ofstream(path_, std::ios::binary) << file.bytes << std::flush)) throw Error("cannot write " + path_);
  }

  std::vector<std::string> names() const {
    const matlab::Listing listing = module_.list(path_.c_str());
    if (!listing.problem.empty()) refuse("it {}", printable(listing.problem));
    std::vector<std::string> names;
    for (const auto& [name, is_sparse] : listing.entries) add_names(names, name, is_sparse);
    if (names.empty()) refuse("it is cut off, or holds no variables");
    return names;
  }

  StoredArray open(const std::string& full_name) {
    const std::string name = full_name.substr(0, full_name.find('.'));
    if (name != last_name_) last_ = module_.read(path_.c_str(), name.c_str(), most_values_);
    last_name_ = name;
    if (!last_.problem.empty()) refuse("{} {}", name, printable(last_.problem));

    const auto flat = [&](const std::string& type, std::string_view bytes, size_t count, const Owner& owner) {
      return StoredArray{
          .type = type, .shape = {static_cast<int64_t>(count)}, .data = source_in_memory(name, bytes, owner)};
    };
    const std::string member = full_name.substr(name.size());
    if (member == ".indptr")
      return flat("u4", bytes_of(last_.column_offsets), last_.column_offsets.size(), last_.owner);
    if (member == ".indices") return flat("u4", bytes_of(last_.row_indices), last_.row_indices.size(), last_.owner);
    if (member == ".data") return flat(last_.type, last_.values, last_.row_indices.size(), last_.owner);
    if (member == ".format") return flat("S3", "csc", 1, nullptr);
    const auto shape = std::make_shared<std::vector<int64_t>>(std::vector{last_.rows, last_.cols});
    if (member == ".shape") return flat("i8", bytes_of<int64_t>(*shape), 2, shape);
    return {last_.type, false, true, *shape, source_in_memory(name, last_.values, last_.owner)};
  }

 private:
  const matlab::Module& module_;
  std::string path_;
  int64_t most_values_;
  Owner remover_;
  std::string last_name_;  // The parts of a sparse matrix are asked for one after another.
  matlab::Variable last_;
};

}  // namespace

ArrayStore open_matlab(const File& file) {
  if (file.bytes.size() > 512 && is_hdf5(file.bytes.substr(512))) {
    const auto opened = std::make_shared<Hdf5File>(file);
    ArrayStore store{"MATLAB file", {}, [opened](const std::string& name) { return open_in_hdf5(*opened, name); }};
    for (const std::string& name : opened->children(""))
      add_names(store.names, name, !opened->attribute(name, "MATLAB_sparse").empty());
    return store;
  }
  const auto opened = std::make_shared<MatlabFile>(file);
  return {"MATLAB file", opened->names(), [opened](const std::string& name) { return opened->open(name); }};
}

}  // namespace smoothcut::io
