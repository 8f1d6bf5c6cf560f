#include "smoothcut/report.hpp"

#include <fmt/format.h>

#include "host/report/summary.hpp"
#include "page_sources.hpp"

namespace smoothcut {

std::string report_data(const Outcome& outcome, const SparseView& /*adjacency*/, const FeatureView& /*features*/,
                        std::span<const int32_t> /*labels*/, const Names& /*names*/) {
  return text_of(Json{{"summary", brief_summary(outcome)}});
}

void write_report(std::ostream& out, std::string_view data) {
  // JSON has '<' only inside strings. Without any, no name can close the element that holds the data.
  std::string inert;
  for (const char c : data) inert += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  out << kReportOpening
      << fmt::format(fmt::runtime(kPageHtml), fmt::arg("style", kPageStyle), fmt::arg("script", kPageScript),
                     fmt::arg("data", inert));
}

}  // namespace smoothcut
