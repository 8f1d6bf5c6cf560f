#include "host/api/through_host.hpp"

#include <vector>

namespace smoothcut {
namespace {

// An array in parts on the device, and room for the same on the host.
class Mirror {
 public:
  explicit Mirror(Backend& backend) : backend_(backend) {}

  void reflect(Parts parts) {
    first_ = parts.front();
    parts_.clear();
    for (const int64_t offset : parts) parts_.push_back(offset - first_);
    const auto words = static_cast<size_t>(ceil_div(parts_.back(), 8));
    if (words <= words_.size()) return;
    words_ = std::vector<int64_t>();
    words_.resize(words);
  }
  int64_t* data() { return words_.data(); }
  Parts parts() const { return parts_; }

  // Of the parts from `first` up to `last`.
  void download(const void* device, int first, int last) {
    if (const int64_t bytes = parts_[last] - parts_[first]; bytes > 0)
      backend_.download(start_of(first), static_cast<const char*>(device) + first_ + parts_[first], bytes);
  }
  void upload(void* device, int first, int last) {
    if (const int64_t bytes = parts_[last] - parts_[first]; bytes > 0)
      backend_.upload(static_cast<char*>(device) + first_ + parts_[first], start_of(first), bytes);
  }

 private:
  char* start_of(int part) { return reinterpret_cast<char*>(words_.data()) + parts_[part]; }

  Backend& backend_;
  int64_t first_ = 0;
  std::vector<int64_t> parts_;
  std::vector<int64_t> words_;
};

class ThroughHost final : public Communicator {
 public:
  ThroughHost(Backend& backend, Communicator& world)
      : Communicator(world.rank(), world.size()), world_(world), sent_(backend), received_(backend) {}

  void all_reduce(int64_t* values, int64_t count) override {
    received_.reflect(std::vector<int64_t>{0, 8 * count});
    received_.download(values, 0, 1);
    world_.all_reduce(received_.data(), count);
    received_.upload(values, 0, 1);
  }

  void start_all_gather(void* data, Parts parts) override {
    gathered_ = data;
    received_.reflect(parts);
    received_.download(data, rank(), rank() + 1);
    world_.start_all_gather(received_.data(), received_.parts());
  }
  // The device does the work that was queued meanwhile, while the host waits here.
  void finish_all_gather() override {
    world_.finish_all_gather();
    received_.upload(gathered_, 0, rank());
    received_.upload(gathered_, rank() + 1, size());
  }

  void exchange(const void* sent, Parts sent_parts, void* received, Parts received_parts) override {
    sent_.reflect(sent_parts);
    received_.reflect(received_parts);
    sent_.download(sent, 0, size());
    world_.exchange(sent_.data(), sent_.parts(), received_.data(), received_.parts());
    received_.upload(received, 0, size());
  }

 private:
  Communicator& world_;
  Mirror sent_;
  Mirror received_;
  void* gathered_ = nullptr;
};

}  // namespace

std::unique_ptr<Communicator> through_host(Backend& backend, Communicator& world) {
  return std::make_unique<ThroughHost>(backend, world);
}

}  // namespace smoothcut
