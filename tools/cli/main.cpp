#include <algorithm>

#include "smoothcut/spilling.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/interrupt.hpp"
#include "tools/cli/on_ranks.hpp"

namespace {

enum Status : std::uint8_t { kDone = 0, kFailed = 1, kBadInput = 2 };

// A message is one line, whatever a file name or a file's content put into it.
int fail(Status status, std::string message) {
  std::ranges::replace_if(message, [](unsigned char c) { return c < ' '; }, ' ');
  const std::string line = "smoothcut: " + message + "\n";
  if (smoothcut::Ranks* ranks = smoothcut::cli::ranks()) ranks->fail(status, line);
  std::fputs(line.c_str(), stderr);
  return status;
}

int run(int argc, char** argv) {
  namespace cli = smoothcut::cli;
  CLI::App app("Clusters the nodes of a graph whose nodes have features.", "smoothcut");
  app.set_version_flag("--version", SMOOTHCUT_VERSION);
  app.require_subcommand(1);
  app.footer("Example:\n  smoothcut generate --out graph.npz\n  smoothcut cluster graph.npz --out out");
  cli::add_cluster(app);
  cli::add_assign(app);
  cli::add_info(app);
  cli::add_score(app);
  cli::add_convert(app);
  cli::add_download(app);
  cli::add_generate(app);
  cli::add_bench(app);
  cli::add_devices(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return cli::is_writer() ? app.exit(request) : kDone;
  }
  return kDone;
}

}  // namespace

int main(int argc, char** argv) {
  smoothcut::cli::exit_on_interrupt();
  try {
    smoothcut::cli::start_ranks({argv, argv + argc});
    const int status = run(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      return fail(kFailed, "cannot write to standard output: " + std::generic_category().message(errno));
    smoothcut::cli::end_ranks();
    return status;
  } catch (const CLI::ParseError& error) {
    return fail(kBadInput, std::string(error.what()) + " (see --help)");
  } catch (const smoothcut::InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const smoothcut::SpillError& error) {
    return fail(kFailed, error.what());
  } catch (const std::bad_alloc&) {
    return fail(kFailed, "out of host memory");
  } catch (const std::exception& error) {
    return fail(kFailed, error.what());
  }
}
