#include "zarr/ops/join/runs.hpp"

#include <algorithm>

#include "core/selection.hpp"

namespace omnizarr {
namespace {

/// Adds the entries of `run` from number `first` to just before number `stop`, if there are any.
void add_entries(const AxisRun& run, std::int64_t first, std::int64_t stop, Runs& runs) {
  first = std::max<std::int64_t>(first, 0);
  const std::int64_t count = std::min(stop, run.count) - first;
  if (count > 0)
    runs.push_back({run.at + first, count, run.start + first * run.step, count > 1 ? run.step : 1});
}

void add_position(std::int64_t position, Runs& runs) {
  if (!runs.empty() && position != runs.back().last()) {
    AxisRun& run = runs.back();
    if (run.count == 1) run.step = position - run.start;
    if (position - run.last() == run.step) {
      ++run.count;
      return;
    }
  }
  runs.push_back({end_of(runs), 1, position});
}

}  // namespace

Runs consecutive(std::int64_t start, std::int64_t stop, std::int64_t at) {
  return start < stop ? Runs{{at, stop - start, start}} : Runs();
}

Runs runs_of(const Index& index, std::int64_t length) {
  const ResolvedSelection resolved({index}, {length}, Lists::allowed);
  Runs runs;
  if (resolved.is_listed(0)) {
    for (const std::int64_t position : index.positions())
      add_position(position < 0 ? position + length : position, runs);
    return runs;
  }
  const Region& region = resolved.region();
  if (region.count[0] == 0) return runs;
  AxisRun run{0, region.count[0], region.start[0], region.count[0] > 1 ? region.step[0] : 1};
  if (resolved.is_reversed(0) && run.count > 1) run = {0, run.count, run.last(), -run.step};
  return {run};
}

Runs going_to(const Runs& runs, std::int64_t low, std::int64_t high) {
  Runs parts;
  auto run =
      std::ranges::partition_point(runs, [&](const AxisRun& one) { return one.end() <= low; });
  for (; run != runs.end() && run->at < high; ++run)
    add_entries(*run, low - run->at, high - run->at, parts);
  return parts;
}

Runs coming_from(const Runs& runs, std::int64_t low, std::int64_t high) {
  Runs parts;
  for (const AxisRun& run : runs) {
    const auto steps_for = [&](std::int64_t distance) {
      return divide_up(std::max<std::int64_t>(distance, 0), run.step > 0 ? run.step : -run.step);
    };
    if (run.step > 0) {
      add_entries(run, steps_for(low - run.start), steps_for(high - run.start), parts);
    } else {
      add_entries(run, steps_for(run.start - high + 1), steps_for(run.start - low + 1), parts);
    }
  }
  return parts;
}

Runs moved_by(Runs runs, std::int64_t in_result, std::int64_t in_source) {
  for (AxisRun& run : runs) {
    run.at += in_result;
    run.start += in_source;
  }
  return runs;
}

}  // namespace omnizarr
