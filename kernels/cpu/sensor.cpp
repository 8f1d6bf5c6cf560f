// The sensor. A thread takes a tile of nodes through a whole stage while the recurrent matrix stays in its cache,
// and drops each node as it halts. Speed is bound by the multiply-add rate.
//
// The tape holds one row [activations | previous state] for each step that a node takes. The backward pass turns
// the activations into their gradients in place, so that a tile's weight gradient is one deep product.
#include <algorithm>
#include <array>

#include "kernels/buffer.hpp"
#include "kernels/cpu/kernels.hpp"
#include "kernels/cpu/rounded_product.hpp"

namespace smoothcut::cpu {
namespace {

constexpr int64_t kTile = 48;

// The nodes of a tile that are active at one order.
struct Members {
  std::array<int32_t, kTile> nodes{};
  int64_t count = 0;
};

class CpuSensor final : public SensorKernels {
 public:
  CpuSensor(Backend& backend, const Team& team, const SensorShape& shape)
      : backend_(backend),
        team_(team),
        shape_(shape),
        hidden_(shape.hidden),
        columns_(shape.columns()),
        candidate_(columns_ - hidden_),
        tile_rows_(kTile * shape.stage_orders),
        state_(backend, shape.nodes, hidden_),
        // An odd number of cache lines to a row keeps a column from falling into one cache set.
        tape_(backend, tile_rows_ * (shape.trainable ? shape.stages() * ceil_div(shape.nodes, kTile) : team.threads()),
              columns_ + hidden_ + 16),
        forward_space_(backend, shape.features + hidden_, columns_),
        backward_space_(backend, shape.trainable ? columns_ : 0, hidden_),
        partials_(backend, shape.trainable ? team.threads() : 0, input_size() + shape.parameters()),
        shares_(team.threads(), {{tile_rows_ + 2 * kTile, hidden_},
                                 {tile_rows_, shape.features},
                                 {team.instructions() == InstructionSet::avx512_bf16, tile_rows_,
                                  greater<int64_t>(columns_, shape.features)}}) {}

  void load(const float* parameters) override {
    parameters_ = parameters;
    const TileProducts& products = shares_.front().products;
    const ConstMatrix recurrent{parameters, hidden_, columns_, columns_};
    input_weights_ = products.prepare({parameters - input_size(), columns_, 1},
                                      forward_space_.view().row_range(hidden_, shape_.features));
    recurrent_ = products.prepare(plain(recurrent), forward_space_.view().row_range(0, hidden_));
    if (!shape_.trainable) return;
    const Matrix back = backward_space_;
    gates_back_ = products.prepare(transposed(recurrent), back.row_range(0, candidate_));
    candidate_back_ =
        products.prepare(transposed(recurrent.col_range(candidate_, hidden_)), back.row_range(candidate_, hidden_));
    partials_.zero();
  }

  void forward(const SensorForward& pass) override {
    team_.deal(ceil_div(*pass.stage.active.count, kTile),
               [&](auto simd, int64_t share, int64_t tile) { forward_tile<decltype(simd)>(pass, share, tile); });
  }

  void backward(const SensorBackward& pass) override {
    team_.deal(ceil_div(*pass.stage.active.count, kTile),
               [&](auto simd, int64_t share, int64_t tile) { backward_tile<decltype(simd)>(pass, share, tile); });
  }

  void collect(float* gradient) override {
    backend_.for_each(partials_.view().cols, ops::AddRows{partials_, gradient - input_size()});
  }

 private:
  // What a thread works in.
  struct Share {
    Scratch states;
    Scratch features;
    TileProducts products;
  };

  int64_t input_size() const { return shape_.features * columns_; }
  const float* head() const { return parameters_ + shape_.head_offset(); }
  Matrix previous_states(Matrix rows) const { return rows.col_range(columns_, hidden_); }

  Matrix tape(const Stage& stage, int64_t share, int64_t tile) const {
    const int64_t index = (stage.first - 1) / shape_.stage_orders * ceil_div(shape_.nodes, kTile) + tile;
    return tape_.view().layer(shape_.trainable ? index : share, tile_rows_);
  }

  static Members members(const Stage& stage, int64_t tile, const int32_t* orders, int32_t order) {
    Members found;
    for (int64_t i = tile * kTile; i < lesser<int64_t>(*stage.active.count, (tile + 1) * kTile); ++i) {
      if (orders[stage.nodes[i]] >= order) found.nodes[found.count++] = stage.nodes[i];
    }
    return found;
  }

  // Turns rows of [input + bias | state] into [activations | state]. At the first order every state is zero.
  template <class S>
  void activate(Matrix rows, Share& own, bool first_order) const {
    const Matrix gated = own.states.view().row_range(0, rows.rows);
    const int64_t hidden = hidden_;
    ConstMatrix operand = previous_states(rows);
    if (shape_.gated) {
      if (!first_order) own.products.add<S>(operand, recurrent_, rows.col_range(0, 2 * hidden));
      for (int64_t i = 0; i < rows.rows; ++i) {
        float* row = rows.row(i);
#pragma omp simd
        for (int64_t j = 0; j < 2 * hidden; ++j) row[j] = ops::sigmoid(row[j]);
#pragma omp simd
        for (int64_t j = 0; j < hidden; ++j) gated(i, j) = row[j] * operand(i, j);
      }
      operand = gated;
    }
    const Matrix candidates = rows.col_range(candidate_, hidden);
    if (!first_order) own.products.add<S>(operand, recurrent_.col_range(candidate_, hidden), candidates);
    for (int64_t i = 0; i < rows.rows; ++i) {
#pragma omp simd
      for (int64_t j = 0; j < hidden; ++j) candidates(i, j) = ops::hyperbolic_tangent(candidates(i, j));
    }
  }

  // The keep gate of a tape row; an RNN keeps nothing.
  const float* keep_of(const float* row) const { return shape_.gated ? row + hidden_ : kZeros.data(); }

  static void gather(ConstMatrix layer, bool packed, const Members& active, Matrix out) {
    for (int64_t i = 0; i < active.count; ++i) {
      const float* in = layer.row(active.nodes[i]);
      float* row = out.row(i);
      if (!packed) {
        std::copy_n(in, out.cols, row);
        continue;
      }
#pragma omp simd
      for (int64_t j = 0; j < lesser(layer.cols, out.cols); ++j) row[j] = ops::low_value(in[j]);
#pragma omp simd
      for (int64_t j = layer.cols; j < out.cols; ++j) row[j] = ops::high_value(in[j - layer.cols]);
    }
  }

  // Writes rows of [input + bias | state].
  template <class S>
  void start_rows(const SensorForward& pass, int32_t step, const Members& active, Share& own, Matrix rows) const {
    const int64_t columns = columns_;
    const float* bias = parameters_ + shape_.bias_offset();
    const ConstMatrix layer = pass.inputs.layer(step, shape_.nodes);
    for (int64_t i = 0; i < active.count; ++i) {
      const float* input = shape_.features > 0 ? kZeros.data() : layer.row(active.nodes[i]);
      float* row = rows.row(i);
#pragma omp simd
      for (int64_t j = 0; j < columns; ++j) row[j] = input[j] + bias[j];
      std::copy_n(pass.stage.first + step == 1 ? kZeros.data() : state_.view().row(active.nodes[i]), hidden_,
                  row + columns);
    }
    if (shape_.features == 0) return;
    const Matrix features = own.features.view().row_range(0, active.count);
    gather(layer, pass.packed, active, features);
    own.products.add<S>(features, input_weights_, rows.col_range(0, columns));
  }

  template <class S>
  void forward_tile(const SensorForward& pass, int64_t share, int64_t tile) {
    const int64_t hidden = hidden_;
    const float* head_weights = head();
    int64_t used = 0;
    for (int32_t step = 0; step < pass.stage.orders; ++step) {
      const int32_t order = pass.stage.first + step;
      const Members active = members(pass.stage, tile, pass.orders, order);
      const Matrix rows = tape(pass.stage, share, tile).row_range(used, active.count);
      used += active.count;
      start_rows<S>(pass, step, active, shares_[share], rows);
      activate<S>(rows, shares_[share], order == 1);
      for (int64_t i = 0; i < active.count; ++i) {
        const int32_t node = active.nodes[i];
        const float* keep = keep_of(rows.row(i));
        const float* candidate = rows.row(i) + candidate_;
        float* state = state_.view().row(node);
        float logit = 0;
#pragma omp simd reduction(+ : logit)
        for (int64_t j = 0; j < hidden; ++j) {
          state[j] = ops::next_state(candidate[hidden + j], keep[j], candidate[j]);
          logit += state[j] * head_weights[j];
        }
        const float spent = order == 1 ? 0 : pass.spent[node];
        const auto [weight, halts] = ops::halting_step(logit + head_weights[hidden], spent, order == shape_.max_order);
        pass.weights(node, step) = weight;
        pass.spent[node] = spent + weight;
        if (halts) pass.orders[node] = order;
      }
    }
  }

  // Adds the logit's gradient to the state's, and takes that through the blend of old state and candidate.
  void through_blend(float* row, const float* d_next, float d_logit, float* d_state, float* partial) const {
    const int64_t hidden = hidden_;
    const float* keep = keep_of(row);
    float* candidate = row + candidate_;
    const float* previous = row + columns_;
    const float* head_weights = head();
    float* d_head = partial + shape_.head_offset();
    std::array<float, kMaxHidden> d_keep;  // NOLINT(cppcoreguidelines-pro-type-member-init): written below.
#pragma omp simd
    for (int64_t j = 0; j < hidden; ++j) {
      const float d = d_next[j] + d_logit * head_weights[j];
      d_head[j] += d_logit * ops::next_state(previous[j], keep[j], candidate[j]);
      d_state[j] = d * keep[j];
      d_keep[j] = ops::keep_gradient(d, previous[j], keep[j], candidate[j]);
      candidate[j] = ops::candidate_gradient(d, keep[j], candidate[j]);
    }
    d_head[hidden] += d_logit;
    if (shape_.gated) std::copy_n(d_keep.data(), hidden, row + hidden);
  }

  // Takes the candidates' gradients through the recurrent products, and leaves reset * state in `gated`.
  template <class S>
  void through_products(TileProducts& products, Matrix rows, Matrix gated, Matrix d_state, Matrix d_gated,
                        bool first_order) const {
    const int64_t hidden = hidden_;
    const ConstMatrix d_candidate = rows.col_range(candidate_, hidden);
    if (!shape_.gated) {
      if (!first_order) products.add<S>(d_candidate, candidate_back_, d_state);
      return;
    }
    std::fill_n(d_gated.data, rows.rows * d_gated.stride, 0.0F);
    if (!first_order) products.add<S>(d_candidate, candidate_back_, d_gated);
    const ConstMatrix previous = previous_states(rows);
    for (int64_t i = 0; i < rows.rows; ++i) {
#pragma omp simd
      for (int64_t j = 0; j < hidden; ++j) {
        const float reset = rows(i, j);
        gated(i, j) = reset * previous(i, j);
        d_state(i, j) += d_gated(i, j) * reset;
        rows(i, j) = ops::reset_gradient(d_gated(i, j), previous(i, j), reset);
      }
    }
    if (!first_order) products.add<S>(rows.col_range(0, 2 * hidden), gates_back_, d_state);
  }

  template <class S>
  void backward_tile(const SensorBackward& pass, int64_t share, int64_t tile) {
    const Stage& stage = pass.stage;
    const int64_t columns = columns_;
    const Matrix rows_of_tile = tape(stage, share, tile);
    Share& own = shares_[share];
    const Matrix scratch = own.states.view();
    float* partial = partials_.view().row(share) + input_size();
    float* d_bias = partial + shape_.bias_offset();
    int64_t end = 0;
    for (int32_t order = stage.first; order <= stage.last(); ++order)
      end += members(stage, tile, pass.orders, order).count;
    const int64_t used = end;

    for (int32_t step = stage.orders - 1; step >= 0; --step) {
      const int32_t order = stage.first + step;
      const Members active = members(stage, tile, pass.orders, order);
      end -= active.count;
      const Matrix rows = rows_of_tile.row_range(end, active.count);
      const Matrix d_state = scratch.row_range(tile_rows_, active.count);
      for (int64_t i = 0; i < active.count; ++i) {
        const int32_t node = active.nodes[i];
        const float* d_next = pass.orders[node] > order ? state_.view().row(node) : kZeros.data();
        through_blend(rows.row(i), d_next, pass.logit_gradient(node, step), d_state.row(i), partial);
      }
      through_products<S>(own.products, rows, scratch.row_range(end, active.count), d_state,
                          scratch.row_range(tile_rows_ + kTile, active.count), order == 1);
      for (int64_t i = 0; i < active.count; ++i) {
        const int32_t node = active.nodes[i];
        std::copy_n(d_state.row(i), hidden_, state_.view().row(node));
        if (pass.orders[node] == order) continue;
        if (shape_.features == 0)
          std::copy_n(rows.row(i), columns, pass.input_gradient.row(step * shape_.nodes + node));
#pragma omp simd
        for (int64_t j = 0; j < columns; ++j) d_bias[j] += rows(i, j);
      }
      if (shape_.features > 0)
        gather(pass.inputs.layer(step, shape_.nodes), false, active, own.features.view().row_range(end, active.count));
    }
    // dW += features^T gradient. At a node's halting order the gradient is zero.
    if (shape_.features > 0) {
      own.products.add_transposed<S>(own.features.view().row_range(0, used),
                                     rows_of_tile.row_range(0, used).col_range(0, columns),
                                     {partial - input_size(), shape_.features, columns, columns});
    }

    // dU += state^T gradient, without the first order's zero states.
    const int64_t skipped = stage.first == 1 ? members(stage, tile, pass.orders, 1).count : 0;
    const Matrix rows = rows_of_tile.row_range(skipped, used - skipped);
    const Matrix d_recurrent{partial, hidden_, columns, columns};
    const int64_t direct = shape_.gated ? candidate_ : columns;
    own.products.add_transposed<S>(previous_states(rows), rows.col_range(0, direct), d_recurrent.col_range(0, direct));
    if (shape_.gated) {
      own.products.add_transposed<S>(scratch.row_range(skipped, rows.rows), rows.col_range(candidate_, hidden_),
                                     d_recurrent.col_range(candidate_, hidden_));
    }
  }

  static constexpr std::array<float, size_t{3} * kMaxHidden> kZeros{};

  Backend& backend_;
  const Team& team_;
  SensorShape shape_;
  int64_t hidden_;
  int64_t columns_;
  int64_t candidate_;  // The candidate's first column.
  int64_t tile_rows_;
  const float* parameters_ = nullptr;
  MatrixBuffer state_;  // Going backward, the state's gradient.
  MatrixBuffer tape_;
  MatrixBuffer forward_space_;  // These two hold the four prepared factors below.
  MatrixBuffer backward_space_;
  ConstMatrix input_weights_;
  ConstMatrix recurrent_;
  ConstMatrix gates_back_;
  ConstMatrix candidate_back_;
  MatrixBuffer partials_;  // One gradient for each thread.
  std::vector<Share> shares_;
};

}  // namespace

std::unique_ptr<SensorKernels> make_sensor(Backend& backend, const Team& team, const SensorShape& shape) {
  return std::make_unique<CpuSensor>(backend, team, shape);
}

}  // namespace smoothcut::cpu
