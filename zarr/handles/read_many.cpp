// Batches of reads. The requests are grouped by array, and the engine plans each group as one read.
#include "omnizarr/read_many.hpp"

#include <deque>
#include <map>
#include <tuple>

#include "core/stop.hpp"
#include "zarr/handles/array_reading.hpp"

namespace omnizarr {
namespace {

/// The requests whose handles see the same chunks.
struct SameArray {
  std::shared_ptr<const ArrayState> state;
  /// The first handle reads for all.
  std::vector<Access::ArrayImpl*> handles;
  Demands demands;
};

/// Finds the group of each handle, and holds the handle to one state for the whole batch.
class Grouping {
 public:
  explicit Grouping(ItemErrors& errors) : errors_(errors) {}

  SameArray& group_of(Access::ArrayImpl& handle) {
    SameArray*& group = by_handle_[&handle];
    if (group != nullptr) return *group;
    group = &find_or_add(handle, handle.state());
    group->handles.push_back(&handle);
    return *group;
  }

  const std::deque<SameArray>& groups() const { return groups_; }

 private:
  /// Only the same Store object is sure to give the same bytes: a wrapper has its inner store's
  /// identity().
  using Place = std::tuple<const void*, std::string, const void*, bool>;

  SameArray& find_or_add(const Access::ArrayImpl& handle, std::shared_ptr<const ArrayState> state) {
    const auto add = [&]() -> SameArray& {
      return groups_.emplace_back(SameArray{std::move(state), {}, Demands(&errors_)});
    };
    // A cache lets handles share chunks already, and it knows how fresh they must be for each.
    if (state->keyed == nullptr || state->cached) return add();
    const Location location = state->node->chunk_location();
    const Place place{location.store.get(), location.prefix, &Access::of(handle.options.context),
                      handle.options.strict};
    for (auto [next, end] = by_place_.equal_range(place); next != end; ++next) {
      const ArrayState& other = *next->second->state;
      if (other.metadata.shape == state->metadata.shape && is_same_layout(other, *state))
        return *next->second;
    }
    return *by_place_.emplace(place, &add())->second;
  }

  ItemErrors& errors_;
  std::deque<SameArray> groups_;
  std::map<const Access::ArrayImpl*, SameArray*> by_handle_;
  std::multimap<Place, SameArray*> by_place_;
};

std::int64_t selected_bytes(const SameArray& group) {
  return product({group.demands.elements()}, group.state->metadata.type().size());
}

void read_group(const SameArray& group, const std::stop_token& stop, ProgressMeter* meter) {
  if (group.demands.size() == 0) return;
  Access::ArrayImpl& reader = *group.handles.front();
  ProgressShare share(meter);
  ProgressCallback report;
  if (meter != nullptr) report = [&](std::uint64_t done, std::uint64_t) { share.reach(done); };
  try {
    with_progress(report, group.state->node->location().shown, [&](ProgressMeter* progress) {
      meet_demands(reader, *group.state, group.demands, stop, progress);
    });
  } catch (const Error& error) {
    if (error.code() == Errc::cancelled) throw;
    for (std::size_t i = 0; i < group.demands.size(); ++i)
      group.demands.errors()->record(group.demands[i].item, error);
  }
  for (std::size_t i = 1; i < group.handles.size(); ++i)
    group.handles[i]->quirks.merge(reader.quirks.entries());
  if (meter != nullptr) share.reach(selected_bytes(group));
}

}  // namespace

std::vector<std::optional<Error>> read_batch_into(const std::vector<ReadRequest>& requests,
                                                  const ReadOptions& options) {
  const StopScope stop(options.stop);
  std::vector<std::optional<Error>> errors(requests.size());
  ItemErrors item_errors(errors);
  Grouping grouping(item_errors);
  std::deque<RecordField> fields;
  for (std::size_t item = 0; item < requests.size(); ++item) {
    const auto& [array, selection, out] = requests[item];
    SameArray& group = grouping.group_of(Access::of(array));
    try {
      // A demand refers to its RecordField only if a field is read.
      if (options.field.empty()) fields.clear();
      RecordField& field = fields.emplace_back(group.state->metadata.type(), options.field);
      Demand demand = demand_of(group.state->metadata, selection, out, options, field);
      demand.item = item;
      group.demands.add(std::move(demand));
    } catch (const Error& error) {
      errors[item] = at_key(error, array.path());
    }
  }
  // With one chunk in each array, only the loop over the arrays can keep many requests in flight.
  const std::deque<SameArray>& groups = grouping.groups();
  std::optional<Scheduler> widest;
  std::int64_t total = 0;
  for (const SameArray& group : groups) {
    const Scheduler scheduler = group.handles.front()->job(*group.state).scheduler;
    if (!widest || scheduler.width() > widest->width()) widest = scheduler;
    if (options.progress) total += selected_bytes(group);
  }
  with_progress(options.progress, "", [&](ProgressMeter* meter) {
    if (meter != nullptr) meter->start({total}, 1);
    widest.value_or(Scheduler()).parallel_for(groups.size(), [&](std::uint64_t i) {
      read_group(groups[i], options.stop, meter);
    });
    if (meter != nullptr) meter->finish();
  });
  return errors;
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
