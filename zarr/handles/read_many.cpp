#include "omnizarr/read_many.hpp"

#include "zarr/handles/handles.hpp"

namespace omnizarr {

std::vector<std::optional<Error>> read_many_into(const std::vector<Array>& arrays,
                                                 const Selection& selection,
                                                 const std::vector<ArrayView>& out,
                                                 const ReadOptions& options) {
  if (arrays.size() != out.size())
    fail(Errc::invalid_argument, "found {} views for {} arrays", out.size(), arrays.size());
  // The arrays' own loops nest in this one, and so share its threads.
  Scheduler widest;
  for (const Array& array : arrays) {
    Access::ArrayImpl& handle = Access::of(array);
    const Scheduler scheduler = handle.job(*handle.state()).scheduler;
    if (scheduler.width() > widest.width()) widest = scheduler;
  }
  std::vector<std::optional<Error>> errors(arrays.size());
  widest.parallel_for(arrays.size(), [&](std::uint64_t i) {
    try {
      arrays[i].read_into(selection, out[i], options);
    } catch (const Error& error) {
      if (error.code() == Errc::cancelled) throw;
      errors[i] = error;
    }
  });
  return errors;
}

}  // namespace omnizarr
