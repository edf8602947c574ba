#include "zarr/engine/range_merging.hpp"

#include "core/blob.hpp"

namespace omnizarr {
namespace {

/// Fetching a gap this small costs less than another request.
constexpr std::uint64_t largest_gap = std::uint64_t{32} << 10;
constexpr std::uint64_t largest_request = std::uint64_t{4} << 20;

}  // namespace

std::vector<MergedRange> merge_ranges(std::vector<WantedRange> wanted, bool has_latency) {
  std::sort(wanted.begin(), wanted.end(), [](const WantedRange& a, const WantedRange& b) {
    return a.range.offset < b.range.offset;
  });
  std::vector<MergedRange> requests;
  for (const WantedRange& next : wanted) {
    const std::uint64_t end = next.range.offset + next.range.length;
    ByteRange* const last = requests.empty() ? nullptr : &requests.back().range;
    if (last == nullptr || !has_latency ||
        next.range.offset > last->offset + last->length + largest_gap ||
        end - last->offset > largest_request) {
      requests.push_back({next.range, {next}});
    } else {
      last->length = std::max(last->length, end - last->offset);
      requests.back().members.push_back(next);
    }
  }
  return requests;
}

void read_merged(const BlobPtr& blob, std::vector<WantedRange> wanted, const Job& job,
                 FunctionRef<void(std::uint64_t, const BlobPtr&)> use) {
  const std::vector<MergedRange> requests = merge_ranges(std::move(wanted), job.has_latency);
  job.scheduler.parallel_for(requests.size(), [&](std::uint64_t position) {
    const MergedRange& request = requests[position];
    BlobPtr fetched = slice_of(blob, request.range.offset, request.range.length);
    if (request.members.size() > 1)
      fetched = Blob::of(fetched->read(0, fetched->size()), blob->version());
    job.scheduler.parallel_for(request.members.size(), [&](std::uint64_t member) {
      const WantedRange& one = request.members[member];
      use(one.tag, slice_of(fetched, one.range.offset - request.range.offset, one.range.length));
    });
  });
}

}  // namespace omnizarr
