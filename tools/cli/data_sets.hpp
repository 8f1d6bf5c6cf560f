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
  std::string_view sha256;  ///< Empty where no copy and no public loader gives one.
};

inline constexpr std::string_view kAgc = "karenlatong/AGC-master";
inline constexpr std::string_view kLane = "xhuang31/LANE";
inline constexpr std::string_view kGnnBenchmark = "shchur/gnn-benchmark";

inline constexpr auto kDataSets = std::to_array<DataSet>({
    {"cora", kAgc, "cora.mat", 2708, 1433, 7, "McCallum et al. 2000; Sen et al. 2008",
     "31d47da712e8e3c839ffeff58a465d9995687049d34d7cd59a41eb7463081eb8"},
    {"citeseer", kAgc, "citeseer.mat", 3327, 3703, 6, "Giles et al. 1998; Sen et al. 2008"},
    {"wiki", kAgc, "wiki.mat", 2405, 4973, 17, "LINQS; Yang et al. 2015"},
    {"pubmed", kGnnBenchmark, "data/npz/pubmed.npz", 19717, 500, 3, "Namata et al. 2012"},
    {"blogcatalog", kLane, "BlogCatalog.mat", 5196, 8189, 6, "Tang and Liu; Huang et al. 2017",
     "886e1d8dec043588247ef7188fe6459f2ba657b6b9211d73f255d28b42f06b0c"},
    {"flickr", kLane, "Flickr.mat", 7575, 12047, 9, "Tang and Liu; Huang et al. 2017"},
    {"amazon_photo", kGnnBenchmark, "data/npz/amazon_electronics_photo.npz", 7650, 745, 8,
     "McAuley et al. 2015; Shchur et al. 2018", "bdb1feb8e6ff42ee44024b04479145029c563fd42fc31bff80af20887ba0439a"},
    {"coauthor_cs", kGnnBenchmark, "data/npz/ms_academic_cs.npz", 18333, 6805, 15, "Shchur et al. 2018",
     "933c745734e78908c7eb77172a673fee0503f30e26e5a99b36814d88534c42e3"},
});

}  // namespace smoothcut::cli
