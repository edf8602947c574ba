#include "zarr/handles/batch.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <map>
#include <tuple>

#include "core/buffer_pool.hpp"
#include "core/stop.hpp"
#include "zarr/engine/pipeline.hpp"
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
  explicit Grouping(ItemErrors* errors) : errors_(errors) {}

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
      return groups_.emplace_back(SameArray{std::move(state), {}, Demands(errors_)});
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

  ItemErrors* errors_;
  std::deque<SameArray> groups_;
  std::map<const Access::ArrayImpl*, SameArray*> by_handle_;
  std::multimap<Place, SameArray*> by_place_;
};

std::int64_t selected_bytes(const SameArray& group) {
  return product({group.demands.elements()}, group.state->metadata.type().size());
}

/// The read of one group. It reports its progress in bytes to the meter of the batch, if any.
class GroupRead {
 public:
  GroupRead(const SameArray& group, ProgressMeter* meter)
      : group_(group), share_(meter), reports_(meter != nullptr) {}

  void run(const std::stop_token& stop) {
    guarded([&] { meet_demands(reader(), *group_.state, group_.demands, stop, progress()); });
  }

  void add_to(Pipeline& pipeline, const std::stop_token& stop) {
    const ArrayState& state = *group_.state;
    guarded([&] {
      const ArrayRead& read = piped_.emplace(reader(), state, group_.demands, stop, progress());
      if (reports_) meter_.start({group_.demands.elements()}, state.metadata.type().size());
      pipeline.add(state.metadata, *state.chunks, group_.demands, read.job, read.cache.get());
    });
  }

  void finish() {
    for (std::size_t i = 1; i < group_.handles.size(); ++i)
      group_.handles[i]->quirks.merge(reader().quirks.entries());
    if (reports_) share_.reach(selected_bytes(group_));
  }

  Job job() const { return reader().job(*group_.state); }

 private:
  Access::ArrayImpl& reader() const { return *group_.handles.front(); }
  ProgressMeter* progress() { return reports_ ? &meter_ : nullptr; }

  void guarded(FunctionRef<void()> action) const {
    const Demands& demands = group_.demands;
    try {
      with_key(group_.state->node->location().shown, action);
    } catch (const Error& error) {
      if (error.code() == Errc::cancelled || demands.errors() == nullptr) throw;
      for (std::size_t i = 0; i < demands.size(); ++i)
        demands.errors()->record(demands[i].item, error);
    }
  }

  const SameArray& group_;
  ProgressShare share_;
  const bool reports_;
  const ProgressCallback report_ = [this](std::uint64_t done, std::uint64_t) {
    share_.reach(static_cast<std::int64_t>(done));
  };
  ProgressMeter meter_{report_};
  std::optional<ArrayRead> piped_;
};

}  // namespace

class Batch::Impl {
 public:
  Impl(const std::vector<ReadRequest>& requests, const ReadOptions& options, OnError on_error)
      : errors(requests.size()),
        options_(options),
        grouping_(on_error == OnError::record ? &item_errors_ : nullptr) {
    if (on_error == OnError::raise) key_ = requests.at(0).array.path();
    for (std::size_t item = 0; item < requests.size(); ++item) {
      const auto& [array, selection, out] = requests[item];
      SameArray& group = grouping_.group_of(Access::of(array));
      try {
        // A demand refers to its RecordField only if a field is read.
        if (options.field.empty()) fields_.clear();
        RecordField& field = fields_.emplace_back(group.state->metadata.type(), options.field);
        Demand demand = demand_of(group.state->metadata, selection, out, options, field);
        demand.item = item;
        group.demands.add(std::move(demand));
      } catch (const Error& error) {
        if (on_error == OnError::raise) throw at_key(error, key_);
        errors[item] = at_key(error, array.path());
      }
    }
  }

  bool must_wait() const {
    return std::ranges::any_of(grouping_.groups(), [](const SameArray& group) {
      const Job job = group.handles.front()->job(*group.state);
      return job.has_latency && !Pipeline::can_read(group.state->metadata, group.demands, job);
    });
  }

  /// Without `wake`, it waits.
  bool advance(const std::function<void()>& wake) {
    const StopScope stop(options_.stop);
    const BufferReuse reuse;
    try {
      if (!std::exchange(has_started_, true)) start(wake);
      if (pipeline_ && !wake) pipeline_->run();
      if (pipeline_ && wake && !pipeline_->advance()) return false;
      finish();
      return true;
    } catch (const Error& error) {
      meter_.rethrow_failure();
      throw at_key(error, key_);
    }
  }

  std::vector<std::optional<Error>> errors;

 private:
  void start(const std::function<void()>& wake) {
    if (wake) require_no_stop(options_.stop);
    ProgressMeter* const meter = options_.progress ? &meter_ : nullptr;
    if (meter != nullptr) {
      std::int64_t total = 0;
      for (const SameArray& group : grouping_.groups()) total += selected_bytes(group);
      meter->start({total}, 1);
    }
    for (const SameArray& group : grouping_.groups()) {
      if (group.demands.size() == 0) continue;
      GroupRead& read = reads_.emplace_back(group, meter);
      const Job job = read.job();
      if ((wake || Pipeline::is_worth_waiting_for(*group.state->chunks, job)) &&
          Pipeline::can_read(group.state->metadata, group.demands, job)) {
        read.add_to(pipeline_ ? *pipeline_ : pipeline_.emplace(options_.stop, wake), options_.stop);
        continue;
      }
      // With one chunk in each array, only the loop over the arrays can keep many requests in
      // flight.
      if (others_.empty() || job.scheduler.width() > widest_.width()) widest_ = job.scheduler;
      most_width_ = std::min(most_width_, job.scheduler.most_width());
      others_.push_back(&read);
    }
  }

  void finish() {
    widest_.widening_at_most_to(most_width_).parallel_for(others_.size(), [&](std::uint64_t i) {
      require_no_stop(options_.stop);
      others_[i]->run(options_.stop);
    });
    for (GroupRead& read : reads_) read.finish();
    if (options_.progress) meter_.finish();
  }

  const ReadOptions& options_;
  std::string key_;
  ItemErrors item_errors_{errors};
  Grouping grouping_;
  std::deque<RecordField> fields_;
  ProgressMeter meter_{options_.progress};
  bool has_started_ = false;
  std::deque<GroupRead> reads_;
  /// The reads that are not in the pipeline, and the scheduler for the loop over them.
  std::vector<GroupRead*> others_;
  Scheduler widest_;
  /// The array with the largest chunks limits how far that loop may widen itself.
  unsigned most_width_ = std::numeric_limits<unsigned>::max();
  std::optional<Pipeline> pipeline_;
};

Batch::Batch(const std::vector<ReadRequest>& requests, const ReadOptions& options, OnError on_error)
    : impl_(std::make_unique<Impl>(requests, options, on_error)) {}

Batch::~Batch() = default;

void Batch::run() { impl_->advance(nullptr); }
bool Batch::advance(const std::function<void()>& wake) { return impl_->advance(wake); }
bool Batch::must_wait() const { return impl_->must_wait(); }
std::vector<std::optional<Error>> Batch::take_errors() { return std::move(impl_->errors); }

}  // namespace omnizarr
