// Runs the curl program: linking its library would slow the start of every other command.
#include "tools/cli/fetch.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>
#include <vector>

#include "smoothcut/errors.hpp"
#include "tools/cli/interrupt.hpp"

namespace smoothcut::cli {
namespace {

bool succeeds(pid_t child) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
    if (DeferInterrupt::is_pending()) kill(child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  if (DeferInterrupt::is_pending()) throw Cancelled();
  return ended == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

}  // namespace

void fetch(const std::string& url, const std::filesystem::path& path, bool show_progress) {
  // --disable keeps a .curlrc from changing what these options mean.
  std::vector<std::string> words{"curl", "--disable", "--fail", "--location", "--globoff", "--show-error"};
  const auto add = [&](const char* option, const std::string& value) { words.insert(words.end(), {option, value}); };
  words.emplace_back(show_progress ? "--progress-bar" : "--silent");
  add("--proto", url.starts_with("https:") ? "=https" : "=http,https");
  add("--connect-timeout", "30");
  add("--speed-time", "60");
  add("--max-filesize", "1G");
  add("--output", std::filesystem::absolute(path));
  add("--url", url);

  std::vector<char*> arguments(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index) arguments[index] = words[index].data();
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, "curl", nullptr, nullptr, arguments.data(), environ); error != 0)
    throw Error(fmt::format("downloading needs the program curl: {}", std::generic_category().message(error)));
  if (!succeeds(child)) throw Error(fmt::format("could not fetch {}", url));
}

}  // namespace smoothcut::cli
