// The one seam between algorithms and devices. All pointers and views refer to the device's memory, and all work
// is queued in order; only `download` and `synchronize` wait for it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "kernels/chain.hpp"
#include "kernels/communicator.hpp"
#include "kernels/links.hpp"
#include "kernels/nearest.hpp"
#include "kernels/ops/ops.hpp"
#include "kernels/pairs.hpp"
#include "kernels/sensor.hpp"
#include "kernels/views.hpp"

namespace smoothcut {

/// What planning may depend on: fixed facts about the device, never timings or free memory.
struct BackendTraits {
  std::string name;  ///< "cpu" or "cuda:N".
  std::string model;
  std::string driver;
  std::string precision;
  int64_t memory = 0;
  int64_t overhead = 0;         ///< The part of the memory that is left to the driver and its libraries.
  int64_t row_alignment = 0;    ///< Rows given to `propagate` start and end on multiples of this many floats.
  int32_t stage_orders = 0;     ///< The best length for a stage of the sensor.
  int32_t sensor_features = 0;  ///< The most for SensorShape::features.
  double gemm_advantage = 0;    ///< How many dense multiply-adds cost as much as one sparse one.
  int64_t working_set = 0;      ///< The bytes that a sliced or tiled pass should touch at a time.
  int64_t panel_rows = 0;       ///< The best shape for a panel of pairs.
  int64_t panel_cols = 0;
  /// A gathered matrix larger than this is worth a Csr::schedule; zero if the device takes no notice of one.
  int64_t scheduling_bytes = 0;
  bool shares_host_memory = false;  ///< Whether it can read the caller's arrays where they are.
};

/// out = matrix in, with what can be fused into that pass. Only `out` may be read and written by the same call.
struct Propagation {
  Csr matrix;
  ConstMatrix in;
  Matrix out;
  RowMask computed{};  ///< The other rows of `out` are left alone.
  Gate gate{};

  /// Optional: out[i] += addend[i]. With it, a call is one step of Horner's rule.
  ConstMatrix addend{};
  RowMask added{};

  /// Optional: mixture[i] += weights(i, 0) in[i]. With it, a call is one step of the sweep.
  Matrix mixture{};
  ConstMatrix weights{};
  RowMask mixed{};

  /// Whether `in` and `out` are packed, as ops/packing.hpp says. The mixture is not, and there is no addend.
  bool packed = false;
};

/// Writes the transpose of `in`, with each row in the order of the entries of `in`; values only if `in` has them.
struct Transposition {
  Csr in;
  int64_t* offsets;
  int32_t* indices;
  float* values;
};

enum class Precision : std::uint8_t {
  full,
  tensor,  ///< Factors may be rounded to 11 bits.
};

/// out = op(a) op(b), or out += that.
template <class Factor>
struct ProductOf {
  MatrixOf<const Factor> a;
  MatrixOf<const Factor> b;
  Matrix out;
  bool transpose_a = false;
  bool transpose_b = false;
  bool accumulate = false;
  Precision precision = Precision::full;
  Gate gate{};  ///< A hint: when it is closed, the product may be skipped.

  int64_t depth() const { return transpose_a ? a.rows : a.cols; }
};
using Product = ProductOf<float>;

/// One assignment step of k-means for a batch of restarts: each point takes the centre with the least gap
/// offset - x . centre, the lowest on ties, and points that change cluster are moved between the sums.
struct Assignment {
  ConstMatrix points;
  ConstMatrix centres;       ///< One layer of k for each restart.
  const float* offsets;      ///< One for each centre.
  const int32_t* live;       ///< Restarts with a zero here are left alone.
  float scale;               ///< A power of two that takes no coordinate beyond 2^14.
  MatrixOf<int32_t> labels;  ///< Restarts x points; -1 for a point that is in no sum yet.
  Matrix gaps;               ///< Out: restarts x points.
  MatrixOf<int64_t> sums;    ///< For each centre, the sums of ops::fixed_point(scale x), then the count. Optional.
  int32_t* moves;            ///< With `sums`: for each restart, increased by the points that changed cluster.

  SMOOTHCUT_HD int64_t clusters() const { return centres.rows / labels.rows; }
};

class CsrBuffer;

/// The most that Backend::contract holds, with its result, for so many rows and at most so many entries of the result.
inline double contraction_bytes(const BackendTraits& traits, int64_t rows, int64_t entries) {
  return 12.0 * static_cast<double>(rows) + (traits.shares_host_memory ? 9.0 : 54.0) * static_cast<double>(entries);
}

class Backend {
 public:
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  const BackendTraits& traits() const { return traits_; }

  /// The ranks among which the nodes are shared; null if this process holds them all.
  Communicator* ranks() const { return ranks_; }
  /// The communicator must outlive its use. Returns the one before.
  Communicator* set_ranks(Communicator* ranks) { return std::exchange(ranks_, ranks); }

  /// Throws MemoryError beyond the limit. The memory is aligned to 64 bytes and not initialised.
  void* allocate(int64_t bytes);
  void release(void* data, int64_t bytes) noexcept;
  int64_t memory_limit() const { return limit_; }
  void lower_limit(int64_t bytes) { limit_ = lesser(limit_, bytes); }
  int64_t bytes_free() const { return limit_ - reserved_ - in_use_; }
  /// Counts so many bytes that are not its own against the limit, in place of those reserved before.
  void reserve(int64_t bytes) { reserved_ = bytes; }
  int64_t bytes_in_use() const { return in_use_; }
  int64_t peak_bytes() const { return peak_; }
  void reset_peak() { peak_ = in_use_; }
  /// Throws MemoryError if other programs leave less than this free, so that a job fails before it starts.
  void require_available(int64_t bytes) const;
  /// Hands the memory that it keeps for reuse back to the device. It may wait.
  virtual void trim() noexcept {}

  // The most that the heavy operations allocate for themselves.
  /// For a matrix with so many rows and entries, and a factor of so many columns. It is kept until `trim`.
  virtual int64_t propagation_scratch(int64_t rows, int64_t entries, int64_t cols) const = 0;
  virtual int64_t transposition_scratch(int64_t entries) const = 0;
  virtual int64_t pair_scratch(const PairShape& shape) const = 0;

  virtual void upload(void* device, const void* host, int64_t bytes) = 0;
  virtual void download(void* host, const void* device, int64_t bytes) = 0;
  virtual void copy(void* to, const void* from, int64_t bytes) = 0;
  virtual void zero(void* device, int64_t bytes) = 0;
  virtual void synchronize() = 0;
  virtual std::uintptr_t stream() const { return 0; }

  /// Returns a function that queues the same work again, perhaps with frozen arguments; `work` itself is not run
  /// for its effect. It must have run once before, and must not allocate, upload or wait.
  virtual std::function<void()> record(std::function<void()> work) = 0;

  virtual void for_each(int64_t rows, int64_t cols, const ops::Map& op) = 0;
  void for_each(int64_t count, const ops::Map& op) { for_each(1, count, op); }
  void for_each(ConstMatrix shape, const ops::Map& op) { for_each(shape.rows, shape.cols, op); }
  virtual void reduce(int64_t segments, int64_t length, const ops::Reduction& op) = 0;
  /// Lists the rows below `rows` that the mask selects, ascending.
  virtual void select(int64_t rows, RowMask mask, int32_t* selected, int32_t* count) = 0;
  /// Sorts ascending, drops zeros and repeats, and returns how many keys are left. It allocates and waits.
  virtual int64_t sort_keys(uint64_t* keys, int64_t count) = 0;
  /// Allocates and waits.
  virtual void transpose(const Transposition& job) = 0;

  virtual void propagate(const Propagation& step) = 0;
  /// A step at a time, unless a back end can do better.
  virtual void propagate_chain(const Chain& chain);
  virtual void multiply(const Product& product) = 0;
  /// grams_i(t, u) += stack_t[i] . stack_u[i], where `grams` has one square layer for each node.
  virtual void add_node_grams(ConstMatrix stack, Matrix grams) = 0;
  virtual void assign(const Assignment& step) = 0;
  virtual void rank_links(const LinkRanking& job) = 0;
  /// Allocates and waits.
  virtual CsrBuffer contract(const Contraction& job) = 0;
  virtual void find_nearest(const NearestSearch& search) = 0;
  /// Allocates and waits, so it cannot be recorded.
  virtual double sum_pairs(const PairSum& job) = 0;
  virtual std::unique_ptr<SensorKernels> make_sensor(const SensorShape& shape) = 0;

 protected:
  /// A limit of zero means the device's memory, less its overhead.
  Backend(BackendTraits traits, int64_t limit);

  /// Returns null when the device has no room.
  virtual void* acquire(int64_t bytes) = 0;
  virtual void give_back(void* data) noexcept = 0;
  /// What it holds, and what it could get besides at this moment.
  virtual int64_t bytes_available() const { return limit_; }

 private:
  BackendTraits traits_;
  Communicator* ranks_ = nullptr;
  int64_t limit_;
  int64_t reserved_ = 0;
  int64_t in_use_ = 0;
  int64_t peak_ = 0;
};

}  // namespace smoothcut
