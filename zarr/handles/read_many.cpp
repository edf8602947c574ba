#include "omnizarr/read_many.hpp"

#include "core/error.hpp"
#include "zarr/handles/batch.hpp"

namespace omnizarr {

std::vector<std::optional<Error>> read_batch_into(const std::vector<ReadRequest>& requests,
                                                  const ReadOptions& options) {
  Batch batch(requests, options, Batch::OnError::record);
  batch.run();
  return batch.take_errors();
}

std::vector<std::optional<Error>> read_many_into(const std::vector<Array>& arrays,
                                                 const Selection& selection,
                                                 const std::vector<ArrayView>& out,
                                                 const ReadOptions& options) {
  if (arrays.size() != out.size())
    fail(Errc::invalid_argument, "found {} views for {} arrays", out.size(), arrays.size());
  std::vector<ReadRequest> requests;
  requests.reserve(arrays.size());
  for (std::size_t i = 0; i < arrays.size(); ++i)
    requests.push_back({arrays[i], selection, out[i]});
  return read_batch_into(requests, options);
}

}  // namespace omnizarr
