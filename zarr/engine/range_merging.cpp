#include "zarr/engine/range_merging.hpp"

#include "core/blob.hpp"

namespace omnizarr {
namespace {

/// Fetching a gap this small costs less than another request.
constexpr std::uint64_t largest_gap = std::uint64_t{32} << 10;
constexpr std::uint64_t largest_request = std::uint64_t{4} << 20;

struct Request {
  std::uint64_t start;
  std::uint64_t end;
  std::span<const WantedRange> ranges;
};

}  // namespace

void read_merged(const BlobPtr& blob, std::vector<WantedRange> wanted, const Job& job,
                 FunctionRef<void(std::uint64_t, const BlobPtr&)> use) {
  std::sort(wanted.begin(), wanted.end(), [](const WantedRange& a, const WantedRange& b) {
    return a.range.offset < b.range.offset;
  });
  std::vector<Request> requests;
  for (const WantedRange& next : wanted) {
    const std::uint64_t end = next.range.offset + next.range.length;
    if (requests.empty() || !job.has_latency ||
        next.range.offset > requests.back().end + largest_gap ||
        end - requests.back().start > largest_request) {
      requests.push_back({next.range.offset, end, {&next, 1}});
    } else {
      Request& last = requests.back();
      last = {last.start, std::max(last.end, end), {last.ranges.data(), last.ranges.size() + 1}};
    }
  }
  job.scheduler.parallel_for(requests.size(), [&](std::uint64_t position) {
    const Request& request = requests[position];
    BlobPtr fetched = slice_of(blob, request.start, request.end - request.start);
    if (request.ranges.size() > 1)
      fetched = Blob::of(fetched->read(0, fetched->size()), blob->version());
    job.scheduler.parallel_for(request.ranges.size(), [&](std::uint64_t member) {
      const WantedRange& one = request.ranges[member];
      use(one.tag, slice_of(fetched, one.range.offset - request.start, one.range.length));
    });
  });
}

}  // namespace omnizarr
