// Smoothcut: attributed-graph clustering. This header brings in the whole API.
#pragma once

#include "smoothcut/cluster.hpp"
#include "smoothcut/data.hpp"
#include "smoothcut/device.hpp"
#include "smoothcut/errors.hpp"
#include "smoothcut/generate.hpp"
#include "smoothcut/graph_facts.hpp"
#include "smoothcut/io.hpp"
#include "smoothcut/learned_graph.hpp"
#include "smoothcut/metrics.hpp"
#include "smoothcut/names.hpp"
#include "smoothcut/options.hpp"
#include "smoothcut/plan.hpp"
#include "smoothcut/report.hpp"
#include "smoothcut/settings.hpp"
#include "smoothcut/stages.hpp"
#include "smoothcut/throughput.hpp"
