// What the interpreter computes, against the host's arithmetic and the standard library's algorithms.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <bit>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <map>
#include <numeric>
#include <random>

#include "tests/simulator/simulator.hpp"
#include "tests/simulator/tests/on_device.cuh"

#ifdef __CUDA_ARCH__
#define ON_DEVICE_OR_HOST(device, host) (device)
#else
#define ON_DEVICE_OR_HOST(device, host) (host)
#endif

namespace simulator {
namespace {

constexpr int kCases = 1000;
constexpr int kResults = 40;

// Of every magnitude.
std::vector<uint64_t> random_words(int count) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<uint64_t> words(count);
  for (uint64_t& word : words) word = static_cast<int64_t>(random()) >> random() % 64;
  return words;
}

template <class Case>
__global__ void evaluate(const uint64_t* words, typename Case::Result* results) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  Case{}(words[2 * index], words[2 * index + 1], results + kResults * index);
}

class Instructions : public OnDevice {
 protected:
  template <class Case, class Agree>
  void compare_with_host(Agree agree) {
    const std::vector<uint64_t> words = random_words(2 * kCases);
    std::vector<typename Case::Result> expected(kCases * kResults);
    auto* results = upload(expected);
    ASSERT_EQ(run(evaluate<Case>, kCases / 50, 50, upload(words), results), cudaSuccess);
    for (size_t i = 0; i < kCases; ++i) Case{}(words[2 * i], words[2 * i + 1], &expected[kResults * i]);
    const auto found = download(results, expected.size());
    for (size_t i = 0; i < found.size(); ++i)
      ASSERT_TRUE(agree(found[i], expected[i]))
          << "result " << i % kResults << ": " << found[i] << " for " << expected[i];
  }
};

__host__ __device__ __noinline__ uint64_t nth_digit(const uint8_t* digits, uint64_t place) {
  return digits[place % 11];
}

struct Integers {
  using Result = uint64_t;
  __host__ __device__ void operator()(uint64_t a, uint64_t b, uint64_t* out) const {
    const auto x = static_cast<int32_t>(a);
    const auto y = static_cast<int32_t>(b) >> 1 | 2;
    const auto u = static_cast<uint32_t>(a);
    const auto v = static_cast<uint32_t>(y);
    uint8_t digits[11];
    for (int i = 0; i < 11; ++i) digits[i] = a >> 5 * i;
    const __uint128_t wide = (__uint128_t{a} << 64U | b) * b - (__uint128_t{b} << 60U);
    for (const uint64_t value : std::initializer_list<uint64_t>{
             a * b + a,
             a / (b | 1U),
             a % (b | 1U),
             a / 7,
             a >> b % 64,
             a << b % 64,
             u / v,
             u % v,
             u % 10,
             static_cast<uint64_t>(x / (y | 1) / 3),
             static_cast<uint64_t>(x % y),
             static_cast<uint64_t>(int64_t{x} * y),
             static_cast<uint64_t>(static_cast<int64_t>(a) / y),
             static_cast<uint64_t>(static_cast<int64_t>(a) >> b % 64),
             static_cast<uint64_t>(x < y ? x : y),
             u < v ? v : u,
             static_cast<uint64_t>(static_cast<int8_t>(a) * static_cast<int16_t>(b)),
             static_cast<uint64_t>(static_cast<int32_t>(u << 7U) >> 20),
             u >> 3U & 0x1ffU,
             nth_digit(digits, b),
             static_cast<uint64_t>(wide),
             static_cast<uint64_t>(wide >> 64U),
             ON_DEVICE_OR_HOST(__umul64hi(a, b), static_cast<uint64_t>(__uint128_t{a} * b >> 64U)),
             static_cast<uint64_t>(ON_DEVICE_OR_HOST(__popcll(a), std::popcount(a))),
             static_cast<uint64_t>(ON_DEVICE_OR_HOST(__clzll(a), std::countl_zero(a))),
             static_cast<uint64_t>(ON_DEVICE_OR_HOST(__ffs(x), __builtin_ffs(x))),
             ON_DEVICE_OR_HOST(__funnelshift_l(u, u, v), std::rotl(u, y & 31)),
             ON_DEVICE_OR_HOST(__funnelshift_r(u, u, v), std::rotr(u, y & 31)),
             ON_DEVICE_OR_HOST(__byte_perm(u, v, 0x0123), __builtin_bswap32(u))}) {
      *out++ = value;
    }
  }
};

TEST_F(Instructions, IntegersAreExact) { compare_with_host<Integers>(std::equal_to{}); }

struct Roundings {
  using Result = double;
  __host__ __device__ void operator()(uint64_t a, uint64_t b, double* out) const {
    const auto x = static_cast<float>(static_cast<int64_t>(a)) * 0x1p-30F;
    const auto y = static_cast<double>(static_cast<int32_t>(b)) / 4;
    const auto narrow = static_cast<float>(y);
    for (const double value : std::initializer_list<double>{
             x,
             static_cast<double>(a),
             x / (fabsf(narrow) + 1),
             sqrtf(fabsf(x)),
             fmaf(x, narrow, x),
             fma(y, y / 3, y),
             floorf(x),
             ceil(y),
             rint(y),
             round(y),
             truncf(x),
             fminf(x, narrow),
             fmax(y, static_cast<double>(NAN)),
             copysign(y, -y),
             static_cast<double>(llrint(y)),
             static_cast<double>(static_cast<int>(y)),
             __half2float(__float2half(x)),
             __bfloat162float(__float2bfloat16(x)),
             ON_DEVICE_OR_HOST(__double2float_rd(y), narrow > y ? std::nextafter(narrow, -INFINITY) : narrow),
             static_cast<double>(
                 ON_DEVICE_OR_HOST(__float2uint_rz(x), static_cast<uint32_t>(std::clamp<double>(x, 0, ~0U))))}) {
      *out++ = value;
    }
  }
};

TEST_F(Instructions, RoundingIsExact) { compare_with_host<Roundings>(std::equal_to{}); }

struct Functions {
  using Result = double;
  __host__ __device__ void operator()(uint64_t a, uint64_t b, double* out) const {
    const double y = static_cast<double>(a % 9973) / 1000 + 0.01;
    const auto x = static_cast<float>(b % 9973) / 1000 + 0.01F;
    for (const double value : std::initializer_list<double>{
             expf(x),       logf(x),         log1pf(x),    tanhf(x),       erff(x),     lgammaf(x), sinf(1e6F * x),
             powf(x, 2.5F), cbrtf(x),        atan2f(x, 2), fmodf(x, 0.3F), exp(y),      log(y),     erfc(y),
             lgamma(y),     cos(y * 0x1p40), pow(y, y),    asinh(y),       ldexp(y, 7), 1 / sqrt(y)}) {
      *out++ = value;
    }
  }
};

TEST_F(Instructions, TheMathematicalLibraryIsClose) {
  compare_with_host<Functions>([](double a, double b) { return std::abs(a - b) <= 2e-6 * (1 + std::abs(b)); });
}

// The lanes of each half of a warp work together, in a block of 8 x 8 threads.
__global__ void cooperate(unsigned* results, int* cells) {
  const unsigned thread = 8 * threadIdx.y + threadIdx.x;
  const unsigned half = thread % 32 < 16 ? 0xffff : 0xffff0000;
  unsigned* out = results + 8 * thread;
  out[0] = __shfl_up_sync(half, thread, 3, 16);
  out[1] = __shfl_down_sync(half, thread, 3, 16);
  out[2] = __ballot_sync(half, thread % 2);
  out[3] = __match_any_sync(half, thread / 4);
  out[4] = __reduce_add_sync(half, thread);
  out[5] = __syncthreads_count(thread % 4 == 0);
  out[6] = __syncthreads_and(thread < 63) + 2 * __syncthreads_or(thread == 63);
  out[7] = __all_sync(half, thread > 3);
  atomicMin(&cells[0], 5 - static_cast<int>(thread));
  atomicCAS(&cells[1], 0, 7);
  atomicInc(reinterpret_cast<unsigned*>(&cells[2]), 9);
  atomicXor(&cells[3], static_cast<int>(thread) + 1);
}

TEST_F(Instructions, ThreadsWorkTogether) {
  auto* results = unwritten<unsigned>(8 * 64);
  int* cells = upload(std::vector<int>(4));
  run(cooperate, 1, {8, 8}, results, cells);
  for (unsigned t = 0; t < 64; ++t) {
    EXPECT_EQ(download(results + 8 * t, 8),
              (std::vector<unsigned>{t % 16 < 3 ? t : t - 3, t % 16 > 12 ? t : t + 3, 0xaaaaU << t % 32 / 16 * 16,
                                     15U << t % 32 / 4 * 4, 120 + t / 16 * 256, 16, 2, t < 16 ? 0U : 1U}));
  }
  EXPECT_EQ(download(cells, 4), (std::vector{-58, 7, 4, 64}));
}

TEST_F(Instructions, CubSortsScansAndReducesByKey) {
  constexpr int kCount = 30'000;
  const std::vector<uint64_t> values = random_words(kCount);
  std::vector<uint32_t> keys(kCount);
  std::ranges::transform(values, keys.begin(), [](uint64_t value) { return value % 1009 * 1'000'003; });
  std::map<uint32_t, uint64_t> totals;
  for (int i = 0; i < kCount; ++i) totals[keys[i]] += values[i];
  std::vector<uint64_t> expected;
  expected.reserve(totals.size());
  for (const auto& [key, total] : totals) expected.push_back(total + (expected.empty() ? 0 : expected.back()));

  size_t bytes = 4 << 20;
  char* scratch = unwritten<char>(bytes);
  auto* sorted_keys = unwritten<uint32_t>(kCount);
  auto* sorted_values = unwritten<uint64_t>(kCount);
  auto* sums = unwritten<uint64_t>(totals.size());
  int* count = unwritten<int>(1);
  cub::DeviceRadixSort::SortPairs(scratch, bytes, upload(keys), sorted_keys, upload(values), sorted_values, kCount, 0,
                                  32, stream);
  cub::DeviceReduce::ReduceByKey(scratch, bytes, sorted_keys, unwritten<uint32_t>(kCount), sorted_values, sums, count,
                                 cuda::std::plus{}, kCount, stream);
  cub::DeviceScan::InclusiveSum(scratch, bytes, sums, sums, totals.size(), stream);
  EXPECT_EQ(download(count, 1)[0], std::ssize(totals));
  EXPECT_EQ(download(sums, totals.size()), expected);
}

__global__ void read_apart(const float* in, float* out, unsigned step) { out[0] = in[threadIdx.x * step]; }

TEST_F(Instructions, SectorsAreCounted) {
  const float* in = upload(std::vector<float>(32 * 16));
  settings().counts_sectors = true;
  for (const auto& [step, sectors, bytes] : {std::tuple{0, 1, 4}, {1, 4, 128}, {2, 8, 128}, {16, 32, 128}}) {
    counts() = {};
    run(read_apart, 1, 32, in, unwritten<float>(1), step);
    EXPECT_EQ(counts().all_kernels().sectors, sectors + 1);
    EXPECT_EQ(counts().all_kernels().bytes_used, bytes + 4);
    EXPECT_EQ(std::pair(counts().launches, counts().waits), std::pair(int64_t{1}, int64_t{1}));
  }
  settings().counts_sectors = false;
}

}  // namespace
}  // namespace simulator
