#include "tests/simulator/machine/warp.hpp"

#include <algorithm>

#include "tests/simulator/fault.hpp"

namespace simulator {

void Warp::load(Block& block) {
  block_ = &block;
  const Program& program = *block.launch->program;
  registers_.resize(std::max<size_t>(registers_.size(), program.register_bytes / sizeof(Line)));
  for (const auto& [slot, bytes, value] : program.constants) {
    if (bytes == 8) {
      std::fill_n(values<uint64_t>(slot), kLanes, value);
    } else {
      std::fill_n(values<uint32_t>(slot), kLanes, static_cast<uint32_t>(value));
    }
  }
}

void Warp::start(int index) {
  const Program& program = *block_->launch->program;
  const int64_t threads = block_->launch->block.count() - int64_t{index} * kLanes;
  index_ = index;
  started_ = alive_ = threads >= kLanes ? kAllLanes : (Mask{1} << threads) - 1;
  paths_.assign(1, {program.code.data(), alive_, State::ready});
  local_.assign(kLanes * program.local_bytes, std::byte{0xff});
  for (const auto& [slot, fill] : program.specials) fill(*this, values<uint32_t>(slot));
}

void Warp::add_path(const Instruction* at, Mask lanes, State state) {
  if (lanes == 0) return;
  const auto place = std::ranges::find_if(paths_, [&](const Path& path) { return path.at >= at; });
  if (place != paths_.end() && place->at == at) {
    *place = {at, place->lanes | lanes, state};
  } else {
    paths_.insert(place, {at, lanes, state});
  }
}

void Warp::run() {
  for (;;) {
    const auto ready = std::ranges::find(paths_, State::ready, &Path::state);
    if (ready == paths_.end()) break;
    const Path path = *ready;
    const auto after = paths_.erase(ready);
    follow(path.at, path.lanes, after == paths_.end() ? nullptr : after->at);
  }
  for (const Path& path : paths_) {
    if (path.state == State::waiting_for_lanes)
      fault(*path.at, std::countr_zero(path.lanes), "a divergent warp: lanes that this operation names never reach it");
    if (path.at != barrier()) fault(*path.at, std::countr_zero(path.lanes), "a divergent barrier");
  }
}

bool Warp::have_arrived(const Instruction& instruction, Mask active, Mask lanes) {
  if (lanes == alive_) return true;
  Mask named = 0;
  for_lanes(active, [&](int lane) { named |= values<Mask>(instruction.members)[lane]; });
  return (named & alive_ & ~lanes) == 0;
}

// Runs one path until it splits, waits, ends, or comes to the next path at `meeting`.
void Warp::follow(const Instruction* at, Mask lanes, const Instruction* meeting) {
  const Instruction* const code = block_->launch->program->code.data();
  int64_t& steps = block_->counts.instructions;
  while (at != meeting) {
    ++steps;
    Mask active = lanes;
    if (at->guard != kNoSlot) active &= at->guard_negated ? ~holding(at->guard) : holding(at->guard);
    if (active == 0) {
      ++at;
      continue;
    }
    if (at->flow == Flow::onward || (at->flow == Flow::together && have_arrived(*at, active, lanes))) {
      at->run(*at, *this, active);
      ++at;
      continue;
    }
    if (at->flow == Flow::together) return add_path(at, lanes, State::waiting_for_lanes);
    if (at->flow == Flow::branch && active == lanes && paths_.empty()) {
      at = code + at->number;
      continue;
    }
    add_path(at + 1, lanes & ~active);
    if (at->flow == Flow::branch) return add_path(code + at->number, active);
    if (at->flow == Flow::barrier) return add_path(at, active, State::at_barrier);
    alive_ &= ~active;
    for (Path& path : paths_) {
      if (path.state == State::waiting_for_lanes) path.state = State::ready;
    }
    return;
  }
  add_path(at, lanes);
}

void Warp::pass_barrier() {
  for (Path& path : paths_) {
    if (path.at->run != nullptr) path.at->run(*path.at, *this, path.lanes);
    path = {path.at + 1, path.lanes, State::ready};
  }
}

void Warp::fault(const Instruction& instruction, int lane, const std::string& what) const {
  const Program& program = *block_->launch->program;
  std::string message = what + ", in thread " + std::to_string(thread(lane)) + " of block (" +
                        std::to_string(block_->index.x) + ", " + std::to_string(block_->index.y) + ") of " +
                        program.name;
  for (int32_t index = instruction.source; index >= 0; index = program.sources[index].caller) {
    const SourceLine& source = program.sources[index];
    message += "\n  at " + std::string(source.file) + ":" + std::to_string(source.line);
  }
  simulator::fault(message);
}

}  // namespace simulator
