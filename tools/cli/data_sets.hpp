// The public graphs that `smoothcut download` knows.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace smoothcut::cli {

struct DataSet {
  std::string_view name;
  std::string_view repository;  ///< On GitHub.
  std::string_view path;        ///< In its branch `master`.
  std::int64_t nodes;
  std::int64_t features;
  int classes;
  std::string_view credit;  ///< Who made and labelled it.
};

inline constexpr std::string_view kAgc = "karenlatong/AGC-master";
inline constexpr std::string_view kLane = "xhuang31/LANE";
inline constexpr std::string_view kGnnBenchmark = "shchur/gnn-benchmark";

inline constexpr auto kDataSets = std::to_array<DataSet>({
    {"cora", kAgc, "cora.mat", 2708, 1433, 7, "McCallum et al. 2000; Sen et al. 2008"},
    {"citeseer", kAgc, "citeseer.mat", 3327, 3703, 6, "Giles et al. 1998; Sen et al. 2008"},
    {"wiki", kAgc, "wiki.mat", 2405, 4973, 17, "LINQS; Yang et al. 2015"},
    {"pubmed", kGnnBenchmark, "data/npz/pubmed.npz", 19717, 500, 3, "Namata et al. 2012"},
    {"blogcatalog", kLane, "BlogCatalog.mat", 5196, 8189, 6, "Tang and Liu; Huang et al. 2017"},
    {"flickr", kLane, "Flickr.mat", 7575, 12047, 9, "Tang and Liu; Huang et al. 2017"},
    {"amazon_photo", kGnnBenchmark, "data/npz/amazon_electronics_photo.npz", 7650, 745, 8,
     "McAuley et al. 2015; Shchur et al. 2018"},
    {"coauthor_cs", kGnnBenchmark, "data/npz/ms_academic_cs.npz", 18333, 6805, 15, "Shchur et al. 2018"},
});

}  // namespace smoothcut::cli
