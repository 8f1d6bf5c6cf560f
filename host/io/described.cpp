#include "host/io/described.hpp"

namespace smoothcut::io {

void describe_features(Input& input, std::optional<FeaturePart> features, const Reading& reading) {
  const Sources& sources = reading.sources;
  if (!reading.read_feature_table) {
    if (!sources.text.empty() || !sources.date_order.empty())
      refuse("--text and --date-order need features that are a table");
    if (!sources.kinds.empty() && (!features || !features->description.blocks.empty()))
      refuse("--kind needs features whose kinds were not settled by a conversion");
  }
  if (!features) return;
  input.names.features = std::move(features->names);
  input.names.captions = std::move(features->captions);
  input.encoding = std::move(features->encoding);

  struct Kept {
    std::shared_ptr<const void> arrays;
    FeatureDescription description;
  };
  const auto kept = std::make_shared<Kept>(input.storage, std::move(features->description));
  const int64_t rows = features->matrix.rows();
  const int64_t nodes = input.adjacency.rows;
  for (int64_t node = rows; node < nodes; ++node) kept->description.absent_rows.push_back(static_cast<int32_t>(node));
  std::visit([&](auto& matrix) { matrix.description = &kept->description; }, input.features);
  input.storage = kept;
  if (!reading.read_feature_table && !sources.kinds.empty())
    kept->description.blocks = find_blocks(input.features, input.names.features, sources.kinds);
}

}  // namespace smoothcut::io
