#include "tests/support/thread_ranks.hpp"

#include <barrier>
#include <cstring>
#include <mutex>
#include <thread>

#include "tests/support/backends.hpp"

namespace smoothcut::testing {
namespace {

struct Post {
  std::string call;
  std::vector<int64_t> parts;
  std::vector<char> bytes;
};

struct Meeting {
  explicit Meeting(int ranks) : posts(ranks), all_there(ranks) {}

  std::vector<Post> posts;
  std::barrier<> all_there;
  std::mutex running;  // One rank computes at a time, as the simulated GPU asks.
  std::exception_ptr failure;
};

class ThreadRank final : public Communicator {
 public:
  ThreadRank(Meeting& meeting, Backend& backend, int rank)
      : Communicator(rank, static_cast<int>(meeting.posts.size())), meeting_(meeting), backend_(backend) {}

  void all_reduce(int64_t* values, int64_t count) override {
    std::vector<int64_t> sums(count);
    for (const Post& post : meet({"sum of " + std::to_string(count), {}, read(values, 0, 8 * count)})) {
      for (int64_t i = 0; i < count; ++i) sums[i] += reinterpret_cast<const int64_t*>(post.bytes.data())[i];
    }
    write(values, 0, sums.data(), 8 * count);
  }

  void start_all_gather(void* data, Parts parts) override {
    std::string call = "gather";
    for (const int64_t bound : parts) call += " " + std::to_string(bound);
    gathered_ = meet({call, {parts.begin(), parts.end()}, read(data, parts[rank()], parts[rank() + 1])});
    target_ = data;
  }

  void finish_all_gather() override {
    for (int other = 0; other < size(); ++other) {
      const Post& post = gathered_.at(other);
      write(target_, post.parts[other], post.bytes.data(), std::ssize(post.bytes));
    }
    gathered_.clear();
  }

  void exchange(const void* sent, Parts sent_parts, void* received, Parts received_parts) override {
    const std::vector<Post> posts =
        meet({"exchange", {sent_parts.begin(), sent_parts.end()}, read(sent, 0, sent_parts.back())});
    for (int other = 0; other < size(); ++other) {
      const Post& post = posts[other];
      const int64_t bytes = post.parts[rank() + 1] - post.parts[rank()];
      if (bytes != received_parts[other + 1] - received_parts[other]) throw std::logic_error("parts do not match");
      write(received, received_parts[other], post.bytes.data() + post.parts[rank()], bytes);
    }
  }

 private:
  std::vector<char> read(const void* data, int64_t begin, int64_t end) const {
    return download(backend_, static_cast<const char*>(data) + begin, end - begin);
  }
  void write(void* data, int64_t begin, const void* bytes, int64_t count) const {
    if (count > 0) backend_.upload(static_cast<char*>(data) + begin, bytes, count);
  }
  void wait() const {
    meeting_.running.unlock();
    meeting_.all_there.arrive_and_wait();
    meeting_.running.lock();
  }

  std::vector<Post> meet(const Post& own) const {
    if (!gathered_.empty()) throw std::logic_error("a call came during an all-gather");
    meeting_.posts[rank()] = own;
    wait();
    std::vector<Post> posts = meeting_.posts;
    wait();
    for (const Post& post : posts) {
      if (post.call != own.call) throw std::logic_error("one rank calls " + own.call + ", and another " + post.call);
    }
    return posts;
  }

  Meeting& meeting_;
  Backend& backend_;
  std::vector<Post> gathered_;
  void* target_ = nullptr;
};

}  // namespace

void run_on_ranks(const std::string& backend, int ranks, const std::function<void(Device&, int)>& work,
                  int64_t memory_limit) {
  Meeting meeting(ranks);
  const auto run = [&](int rank) {
    const std::lock_guard lock(meeting.running);
    try {
      Device device(open_backend(backend, memory_limit), 1);
      ThreadRank communicator(meeting, device.backend(), rank);
      device.backend().set_ranks(&communicator);
      work(device, rank);
    } catch (...) {
      if (!meeting.failure) meeting.failure = std::current_exception();
    }
    meeting.posts[rank].call = "nothing";
    meeting.all_there.arrive_and_drop();
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) threads.emplace_back(run, rank);
  }
  if (meeting.failure) std::rethrow_exception(meeting.failure);
}

}  // namespace smoothcut::testing
