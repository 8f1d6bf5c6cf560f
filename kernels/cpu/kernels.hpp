// The CPU's side of each operation in kernels/backend.hpp.
#pragma once

#include "kernels/backend.hpp"
#include "kernels/cpu/team.hpp"

namespace smoothcut::cpu {

void for_each(const Team& team, int64_t rows, int64_t cols, const ops::Map& op);
void reduce(const Team& team, int64_t segments, int64_t length, const ops::Reduction& op);
int64_t sort_keys(const Team& team, uint64_t* keys, int64_t count);
void transpose(Backend& backend, const Team& team, const Transposition& job);
void propagate(const Team& team, const Propagation& step);
void multiply(const Team& team, const Product& product);
void add_node_grams(const Team& team, ConstMatrix stack, Matrix grams);
void assign(const Team& team, const Assignment& step);
void rank_links(const Team& team, const LinkRanking& job);
CsrBuffer contract(Backend& backend, const Team& team, const Contraction& job);
void find_nearest(const Team& team, const NearestSearch& search);
int64_t pair_scratch(const PairShape& shape);
double sum_pairs(Backend& backend, const Team& team, const PairSum& job);
std::unique_ptr<SensorKernels> make_sensor(Backend& backend, const Team& team, const SensorShape& shape);

}  // namespace smoothcut::cpu
