// One suite for every transport: mpirun -n N communicator_tests DEVICE TRANSPORT
#include <gtest/gtest.h>

#include <numeric>

#include "kernels/buffer.hpp"
#include "kernels/ops/random.hpp"
#include "smoothcut/ranks.hpp"

namespace smoothcut::testing {
namespace {

using Bytes = std::vector<uint8_t>;
using Offsets = std::vector<int64_t>;

constexpr uint8_t kPoison = 0xee;
constexpr int kShapes = 24;

Ranks* ranks = nullptr;
Device* device = nullptr;
std::string expected_transport;

Backend& backend() { return device->backend(); }
Communicator& peers() { return *backend().ranks(); }

// What one rank has for another: often nothing, and sometimes more than MPI sends without asking first.
Bytes message(int shape, int from, int to) {
  const ops::Random random(shape, ops::Purpose::pair_sample);
  const int pair = from * ranks->size() + to;
  const std::array<int64_t, 4> longest{1, 8, 3000, 200'000};
  Bytes bytes(shape == 0 ? 0 : random.below(longest.at(random.below(4, 2 * pair)), 2 * pair + 1));
  for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<uint8_t>((at + 7 * pair + shape) % 199);
  return bytes;
}

// The parts side by side, with poison before and after them.
struct Packed {
  Bytes bytes;
  Offsets parts;
};

Packed pack(int shape, const std::function<Bytes(int)>& part) {
  Packed packed{Bytes(shape % 3, kPoison), {shape % 3}};
  for (int rank = 0; rank < ranks->size(); ++rank) {
    std::ranges::copy(part(rank), std::back_inserter(packed.bytes));
    packed.parts.push_back(std::ssize(packed.bytes));
  }
  packed.bytes.push_back(kPoison);
  return packed;
}

// Filled by work that is still queued, which a transfer must wait for.
template <class T>
Buffer<T> queued(const std::vector<T>& values) {
  const Buffer<T> source(backend(), values);
  Buffer<T> buffer = Buffer<T>::zeros(backend(), source.size());
  backend().copy(buffer.data(), source.data(), source.bytes());
  return buffer;
}

TEST(Transport, IsTheOneThatIsMeant) {
  EXPECT_EQ(ranks->transport(), expected_transport);
  EXPECT_EQ(peers().rank(), ranks->rank());
  EXPECT_EQ(peers().size(), ranks->size());
}

TEST(Transport, AllRanksHaveEqualThreadsAndMemory) {
  for (const int64_t own : {int64_t{device->threads()}, backend().memory_limit()})
    EXPECT_EQ(ranks->gather(own), Offsets(ranks->size(), own));
}

TEST(Transport, SumsAllBitsOfAnyNumberOfIntegers) {
  peers().all_reduce(nullptr, 0);
  for (const int64_t count : {1, 1000, 600'000}) {
    const auto term = [](int64_t rank, int64_t i) { return (i % 2 == 0 ? 1 : -1) * ((rank + 1) << 55) + i * rank + 1; };
    Offsets own(count + 1, -1);
    Offsets sums(count + 1, -1);
    for (int64_t i = 0; i < count; ++i) {
      own[i] = term(ranks->rank(), i);
      sums[i] = 0;
      for (int rank = 0; rank < ranks->size(); ++rank) sums[i] += term(rank, i);
    }
    const Buffer<int64_t> values = queued(own);
    peers().all_reduce(values.data(), count);
    EXPECT_TRUE(values.download() == sums) << count;
  }
}

TEST(Transport, GathersUnequalPartsBesideOtherWork) {
  for (int shape = 0; shape < kShapes; ++shape) {
    const Packed whole = pack(shape, [&](int rank) { return message(shape, rank, 0); });
    const Packed own = pack(shape, [&](int rank) {
      const Bytes part = message(shape, rank, 0);
      return rank == ranks->rank() ? part : Bytes(part.size(), kPoison);
    });
    const Buffer<uint8_t> data = queued(own.bytes);
    peers().start_all_gather(data.data(), Offsets(own.parts));
    const Buffer<uint8_t> beside = queued(own.bytes);
    peers().finish_all_gather();
    EXPECT_TRUE(data.download() == whole.bytes) << shape;
    EXPECT_TRUE(beside.download() == own.bytes) << shape;
  }
}

TEST(Transport, ExchangesUnequalParts) {
  for (int shape = 0; shape < kShapes; ++shape) {
    const Packed out = pack(shape, [&](int rank) { return message(shape, ranks->rank(), rank); });
    const Packed in = pack(shape + 1, [&](int rank) { return message(shape, rank, ranks->rank()); });
    Buffer<uint8_t> sent = queued(out.bytes);
    const Buffer<uint8_t> received = queued(Bytes(in.bytes.size(), kPoison));
    peers().exchange(sent.data(), out.parts, received.data(), in.parts);
    sent.zero();  // It must wait its turn.
    EXPECT_TRUE(received.download() == in.bytes) << shape;
  }
}

// Each rank needs 2 GiB, so it runs only with --gtest_also_run_disabled_tests.
TEST(Transport, DISABLED_CarriesAPartOfMoreThanTwoToThe31Bytes) {
  constexpr int64_t kBytes = (int64_t{1} << 31) + 5;
  const Offsets marked{0, (int64_t{1} << 30) - 1, int64_t{1} << 30, int64_t{1} << 31, kBytes - 1};
  const int rank = ranks->rank();
  Buffer<uint8_t> data(backend(), kBytes);
  const auto mark = [&](int owner) {
    data.zero();
    for (uint8_t i = 1; rank == owner && i <= marked.size(); ++i) backend().upload(data.data() + marked[i - 1], &i, 1);
  };
  const auto marks = [&] {
    Bytes found;
    for (const int64_t at : marked) found.push_back(data.download(at, 1).front());
    return found;
  };
  const Offsets none(ranks->size() + 1);
  Offsets first(none.size(), kBytes);
  first.front() = 0;
  Offsets last = none;
  last.back() = kBytes;

  mark(0);
  peers().start_all_gather(data.data(), first);
  peers().finish_all_gather();
  EXPECT_EQ(marks(), (Bytes{1, 2, 3, 4, 5}));
  if (ranks->size() == 1) return;
  mark(ranks->size() - 1);
  peers().exchange(data.data(), rank == ranks->size() - 1 ? first : none, data.data(), rank == 0 ? last : none);
  if (rank == 0) {
    EXPECT_EQ(marks(), (Bytes{1, 2, 3, 4, 5}));
  }
}

}  // namespace
}  // namespace smoothcut::testing

int main(int argc, char** argv) {
  namespace tests = smoothcut::testing;
  ::testing::InitGoogleTest(&argc, argv);
  if (argc != 3) return 2;
  smoothcut::Ranks ranks;
  tests::ranks = &ranks;
  tests::device = &ranks.open({.name = argv[1]});
  tests::expected_transport = argv[2];
  return RUN_ALL_TESTS();
}
