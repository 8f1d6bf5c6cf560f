#include "tools/cli/on_ranks.hpp"

#include <algorithm>
#include <utility>

#include "smoothcut/errors.hpp"
#include "tools/cli/interrupt.hpp"

namespace smoothcut::cli {
namespace {

// It is destroyed only after a success: an exit must not wait for other ranks.
Ranks* started = nullptr;

}  // namespace

void start_ranks(std::span<char* const> arguments) {
  if (std::ranges::none_of(arguments, [](std::string_view word) { return word.substr(0, word.find('=')) == kMpiFlag; }))
    return;
  announce_interrupts(Announce::none);
  started = new Ranks;
  // The launcher ends ranks with SIGTERM, and gives the reason itself.
  if (is_writer()) announce_interrupts(Announce::ctrl_c);
  // An interrupt ends the others at once, so the writer must not wait for them before it removes its unfinished files.
  started->while_waiting([] {
    if (DeferInterrupt::is_pending()) throw Cancelled();
  });
}

void end_ranks() { delete std::exchange(started, nullptr); }

Ranks* ranks() { return started; }

bool is_writer() { return started == nullptr || started->rank() == 0; }

Input read_for_share(const Sources& sources) {
  if (started == nullptr) return read_input(sources);
  if (is_writer()) return map_converted(sources);
  // Only the writer scores, and a pipe can be read only once.
  return map_converted({.graph = sources.graph,
                        .features = sources.features,
                        .kinds = sources.kinds,
                        .threads = sources.threads,
                        .coordinates = sources.coordinates,
                        .batch = sources.batch});
}

OwnRows share_of(const Input& input) {
  return started == nullptr ? OwnRows{input.layout, input.features} : own_share(*started, input);
}

Device& open_on_ranks(Outcome& outcome) {
  Device& device = started->open(outcome.device_options);
  outcome.device_options.name = device.info().name;
  outcome.ranks = {started->size(), std::string(started->transport())};
  return device;
}

void gather_peaks(Outcome& outcome) {
  if (!outcome.ranks) return;
  outcome.ranks->bytes_received = std::ranges::max(started->gather(started->bytes_received()));
  outcome.ranks->peak_host_bytes = std::ranges::max(started->gather(peak_host_bytes()));
  outcome.result.peak_device_bytes = std::ranges::max(started->gather(outcome.result.peak_device_bytes));
}

void write_embedding(std::ostream& out, const Result& result) {
  if (started == nullptr) {
    write_npy(out, result.embedding.view());
  } else {
    write_npy(*started, out, result.embedding.view());
  }
}

void await_ranks() {
  if (started != nullptr) started->gather(0);
}

void serve_writer(const Outcome& outcome) {
  if (std::ostream nowhere(nullptr); outcome.options.keep_embedding) write_embedding(nowhere, outcome.result);
  await_ranks();
}

}  // namespace smoothcut::cli
