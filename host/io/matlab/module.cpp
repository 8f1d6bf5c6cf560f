#include "host/io/matlab/module.hpp"

#include <matio.h>

#include <algorithm>
#include <cstring>

namespace smoothcut::matlab {
namespace {

using MatVariable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

// matio reports damage only to a global log, and may then return zeros in place of the data.
std::string complaint;

class OpenFile {
 public:
  explicit OpenFile(const char* path) {
    complaint.clear();
    Mat_LogInitFunc("smoothcut", [](int level, char* message) {
      if (level <= (MATIO_LOG_LEVEL_WARNING) && complaint.empty())
        complaint.assign(message, std::strcspn(message, "\n"));
    });
    file_.reset(Mat_Open(path, MAT_ACC_RDONLY));
  }

  mat_t* get() const { return file_.get(); }
  std::string problem() const {
    if (!complaint.empty()) return "is damaged or cut off: " + complaint;
    return file_ == nullptr ? "is cut off, or is not a MATLAB file" : "";
  }

 private:
  std::scoped_lock<std::mutex> lock_{entered};
  std::unique_ptr<mat_t, decltype(&Mat_Close)> file_{nullptr, Mat_Close};
};

const char* numpy_type(matio_types type) {
  switch (type) {
    case MAT_T_DOUBLE:
      return "f8";
    case MAT_T_SINGLE:
      return "f4";
    case MAT_T_INT8:
      return "i1";
    case MAT_T_INT16:
      return "i2";
    case MAT_T_INT32:
      return "i4";
    case MAT_T_INT64:
      return "i8";
    case MAT_T_UINT8:
      return "u1";
    case MAT_T_UINT16:
      return "u2";
    case MAT_T_UINT32:
      return "u4";
    case MAT_T_UINT64:
      return "u8";
    default:
      return nullptr;
  }
}

Listing list(const char* path) {
  const OpenFile file(path);
  Listing listing;
  while (file.problem().empty()) {
    const MatVariable variable(Mat_VarReadNextInfo(file.get()), Mat_VarFree);
    if (variable == nullptr) break;
    if (variable->name != nullptr) listing.entries.push_back({variable->name, variable->class_type == MAT_C_SPARSE});
  }
  listing.problem = file.problem();
  return listing;
}

Variable read(const char* path, const char* name, std::int64_t most_values) {
  const OpenFile file(path);
  if (!file.problem().empty()) return {file.problem()};
  const std::shared_ptr<matvar_t> held(Mat_VarReadInfo(file.get(), name), Mat_VarFree);
  if (held == nullptr) return {"is damaged"};
  const bool is_sparse = held->class_type == MAT_C_SPARSE;
  if (held->rank != 2 || held->dims == nullptr || held->isComplex != 0 || held->class_type < MAT_C_SPARSE ||
      held->class_type > MAT_C_UINT64) {
    return {"is not a matrix of real numbers"};
  }
  const auto most = static_cast<size_t>(most_values);
  if (held->dims[1] > most || (!is_sparse && held->dims[0] > most / std::max<size_t>(1, held->dims[1])))
    return {"claims more values than the file can hold"};
  const bool failed = Mat_VarReadDataAll(file.get(), held.get()) != 0;
  if (!file.problem().empty()) return {file.problem()};
  const char* const type = numpy_type(held->data_type);
  if (failed || type == nullptr || (held->data == nullptr && (is_sparse || held->nbytes > 0))) return {"is damaged"};

  Variable variable{.type = type,
                    .rows = static_cast<std::int64_t>(held->dims[0]),
                    .cols = static_cast<std::int64_t>(held->dims[1]),
                    .values = {static_cast<const char*>(held->data), held->nbytes},
                    .owner = held};
  if (!is_sparse) return variable;
  const auto& sparse = *static_cast<const mat_sparse_t*>(held->data);
  if (sparse.njc == 0 || sparse.jc == nullptr) return {"is damaged"};
  const size_t count = sparse.jc[sparse.njc - 1];  // The arrays may have room for more.
  if (count > 0 && (count > std::min(sparse.nir, sparse.ndata) || sparse.ir == nullptr || sparse.data == nullptr))
    return {"is damaged"};
  variable.values = {static_cast<const char*>(sparse.data), count * Mat_SizeOf(held->data_type)};
  variable.row_indices = {sparse.ir, count};
  variable.column_offsets = {sparse.jc, sparse.njc};
  return variable;
}

}  // namespace
}  // namespace smoothcut::matlab

const smoothcut::matlab::Module* smoothcut_matlab_module() {
  static constexpr smoothcut::matlab::Module kModule{SMOOTHCUT_VERSION, smoothcut::matlab::list,
                                                     smoothcut::matlab::read};
  return &kModule;
}
