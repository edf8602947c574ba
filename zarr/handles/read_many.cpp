#include "omnizarr/read_many.hpp"

#include <numeric>

#include "zarr/handles/handles.hpp"

namespace omnizarr {
namespace {

/// The total that a read of `selection` would report, or 0 if the selection does not suit the
/// array.
std::int64_t selected_bytes(const Array& array, const Selection& selection) try {
  return product(to_dims(array.shape_of(selection)), array.data_type().size());
} catch (const Error&) {
  return 0;
}

}  // namespace

std::vector<std::optional<Error>> read_many_into(const std::vector<Array>& arrays,
                                                 const Selection& selection,
                                                 const std::vector<ArrayView>& out,
                                                 const ReadOptions& options) {
  if (arrays.size() != out.size())
    fail(Errc::invalid_argument, "found {} views for {} arrays", out.size(), arrays.size());
  // With one chunk in each array, only the loop over the arrays can keep many requests in flight.
  Scheduler widest;
  std::vector<std::int64_t> totals;
  for (const Array& array : arrays) {
    Access::ArrayImpl& handle = Access::of(array);
    const Scheduler scheduler = handle.job(*handle.state()).scheduler;
    if (scheduler.width() > widest.width()) widest = scheduler;
    totals.push_back(options.progress ? selected_bytes(array, selection) : 0);
  }
  std::vector<std::optional<Error>> errors(arrays.size());
  with_progress(options.progress, "", [&](ProgressMeter* meter) {
    if (meter != nullptr) meter->start({std::reduce(totals.begin(), totals.end())}, 1);
    widest.parallel_for(arrays.size(), [&](std::uint64_t i) {
      ProgressShare share(meter);
      ReadOptions own = options;
      if (meter != nullptr)
        own.progress = [&](std::uint64_t done, std::uint64_t) { share.reach(done); };
      try {
        arrays[i].read_into(selection, out[i], own);
      } catch (const Error& error) {
        if (error.code() == Errc::cancelled) throw;
        errors[i] = error;
      }
      share.reach(totals[i]);
    });
    if (meter != nullptr) meter->finish();
  });
  return errors;
}

}  // namespace omnizarr
