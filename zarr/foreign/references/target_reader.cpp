#include "zarr/foreign/references/target_reader.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "core/blob.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr::references {
namespace {

constexpr std::uint64_t largest_run = std::uint64_t{512} << 10;
/// Fetching this many bytes in vain costs less than another request.
constexpr std::uint64_t largest_run_gap = std::uint64_t{32} << 10;

/// A blob that one thread fetches, while the others that need it wait.
struct SharedFetch {
  std::mutex mutex;
  std::shared_ptr<const Blob> blob;
};

/// The latest fetches, up to a total weight.
class RecentFetches {
 public:
  explicit RecentFetches(std::uint64_t most_weight) : room_(most_weight) {}

  /// Returns null if there is none.
  std::shared_ptr<SharedFetch> find(std::uint32_t number) {
    const auto found = std::ranges::find(entries_, number, &Entry::number);
    if (found == entries_.end()) return nullptr;
    std::rotate(found, found + 1, entries_.end());
    return entries_.back().fetch;
  }

  /// Makes room by dropping the oldest fetches that no thread is using. Returns null if it cannot.
  std::shared_ptr<SharedFetch> add(std::uint32_t number, std::uint64_t weight) {
    while (room_ < weight) {
      const auto idle = std::ranges::find_if(
          entries_, [](const Entry& entry) { return entry.fetch.use_count() == 1; });
      if (idle == entries_.end()) return nullptr;
      drop(idle->number);
    }
    room_ -= weight;
    return entries_.emplace_back(Entry{number, weight, std::make_shared<SharedFetch>()}).fetch;
  }

  void drop(std::uint32_t number) {
    const auto found = std::ranges::find(entries_, number, &Entry::number);
    if (found == entries_.end()) return;
    room_ += found->weight;
    entries_.erase(found);
  }

 private:
  struct Entry {
    std::uint32_t number;
    std::uint64_t weight;
    std::shared_ptr<SharedFetch> fetch;
  };

  std::deque<Entry> entries_;
  std::uint64_t room_;
};

/// The key without the chunk's index, which is the same for all the chunks of an array.
std::string_view without_chunk_index(std::string_view key) {
  const std::string_view stem = key.substr(0, key.find_last_not_of("0123456789./") + 1);
  return key.substr(0, key.find('/', stem.size()) + 1);
}

std::shared_ptr<Blob> open_target(const Target& target, const FirstRead& first) {
  std::shared_ptr<Blob> file;
  try {
    file = target.store->open(target.key, first);
  } catch (const Error& error) {
    // The error loses its detail, which would let a metadata document pass for absent.
    fail(error.code(), "it refers to {}: {}", printable(target.shown), error.cause());
  }
  if (!file) fail(Errc::io, "it refers to {}, which does not exist", printable(target.shown));
  return file;
}

/// The part of a range that will be read first.
FirstRead first_read_within(const Reference& range, const FirstRead& first) {
  if (first.part == FirstRead::Part::whole)
    return {FirstRead::Part::head, range.length, range.offset};
  const std::uint64_t skipped = first.part == FirstRead::Part::head
                                    ? std::min(first.offset, range.length)
                                    : range.length - std::min(first.length, range.length);
  return {FirstRead::Part::head, std::min(first.length, range.length - skipped),
          range.offset + skipped};
}

}  // namespace

class TargetReader::State {
 public:
  std::shared_ptr<const Target> target(std::uint32_t number, const TargetReader& reader) {
    if (const std::lock_guard lock(mutex_); targets_.contains(number)) return targets_[number];
    auto resolved =
        std::make_shared<const Target>(reader.resolver_.resolve(reader.set_.targets[number]));
    const std::lock_guard lock(mutex_);
    return targets_[number] = std::move(resolved);
  }

  std::shared_ptr<SharedFetch> file(std::uint32_t number) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<SharedFetch> held = files_.find(number);
    if (!held) held = files_.add(number, 1);
    return held ? held : std::make_shared<SharedFetch>();
  }

  /// Notes that a chunk of the run is wanted. Returns null if the chunk is to be fetched alone.
  std::shared_ptr<SharedFetch> run(std::uint32_t number, const Run& extent) {
    // A run that has been dropped is fetched again only after lone requests have cost as much.
    constexpr std::uint32_t requests_worth_a_run = 8;
    const std::lock_guard lock(mutex_);
    RunUse& use = uses_[number];
    const bool is_last = ++use.wanted == extent.members;
    std::shared_ptr<SharedFetch> held = runs_.find(number);
    if (!held && use.lone_requests_due != 0) {
      --use.lone_requests_due;
    } else if (!held && !is_last) {
      held = runs_.add(number, std::max(extent.length, largest_run_gap));
      if (held) use.lone_requests_due = requests_worth_a_run;
    }
    if (is_last) {
      runs_.drop(number);
      uses_.erase(number);
    }
    return held;
  }

 private:
  struct RunUse {
    std::uint32_t wanted = 0;
    std::uint32_t lone_requests_due = 1;
  };

  std::mutex mutex_;
  std::unordered_map<std::uint32_t, std::shared_ptr<const Target>> targets_;
  std::unordered_map<std::uint32_t, RunUse> uses_;
  RecentFetches files_{16};
  RecentFetches runs_{32 * largest_run};
};

TargetReader::TargetReader(const ReferenceSet& set, const TargetResolver& resolver,
                           bool has_latency)
    : set_(set), resolver_(resolver) {
  if (has_latency) find_runs();
}

TargetReader::~TargetReader() = default;

void TargetReader::find_runs() {
  struct Place {
    std::string_view array;
    const Reference* range;
  };
  std::vector<Place> places;
  for (const Reference& reference : set_.references) {
    if (reference.kind == Reference::Kind::range)
      places.push_back({without_chunk_index(reference.key), &reference});
  }
  std::ranges::sort(places, {}, [](const Place& place) {
    return std::tuple(place.range->target, place.array, place.range->offset);
  });
  run_of_.resize(set_.references.size());
  const Place* previous = nullptr;
  for (const Place& place : places) {
    const Reference& range = *place.range;
    const auto continues = [&](const Run& run) {
      const std::uint64_t start = range.offset - run.offset;
      return previous->array == place.array && previous->range->target == range.target &&
             start <= run.length + largest_run_gap &&
             std::max(run.length, start + range.length) <= largest_run;
    };
    if (previous == nullptr || !continues(runs_.back())) runs_.push_back({range.offset, 0, 0});
    Run& last = runs_.back();
    last.length = std::max(last.length, range.offset - last.offset + range.length);
    ++last.members;
    run_of_[&range - set_.references.data()] = static_cast<std::uint32_t>(runs_.size() - 1);
    previous = &place;
  }
}

std::shared_ptr<const Blob> TargetReader::open_file(std::uint32_t number, const Target& target,
                                                    std::uint64_t offset,
                                                    std::uint64_t length) const {
  // A local file is opened for each chunk, so that a thousand targets need no more descriptors than
  // one. Any other is kept, since a server without ranges sends all of it to each who opens it.
  if (target.is_local_file) return open_target(target, {});
  const std::shared_ptr<SharedFetch> file = state_.get().file(number);
  const std::lock_guard lock(file->mutex);
  // The blob holds on to what it has read first.
  if (!file->blob)
    file->blob =
        open_target(target, {FirstRead::Part::head, length <= largest_run ? length : 1, offset});
  return file->blob;
}

std::shared_ptr<Blob> TargetReader::from_run(std::size_t position, const Target& target) const {
  if (run_of_.empty() || target.store->concurrent_requests() == 0) return nullptr;
  const Run& run = runs_[run_of_[position]];
  const std::shared_ptr<SharedFetch> held = state_.get().run(run_of_[position], run);
  if (!held) return nullptr;
  const Reference& range = set_.references[position];
  const std::lock_guard lock(held->mutex);
  if (!held->blob) {
    const auto file = open_file(range.target, target, run.offset, run.length);
    if (run.offset + run.length > file->size()) return nullptr;
    held->blob = Blob::of(file->read(run.offset, run.length), file->version());
  }
  return slice_of(held->blob, range.offset - run.offset, range.length);
}

std::shared_ptr<Blob> TargetReader::open(std::size_t position, const FirstRead& first) const {
  const Reference& reference = set_.references[position];
  if (reference.kind == Reference::Kind::whole_file)
    return open_target(resolver_.resolve(set_.targets[reference.target]), first);
  const std::shared_ptr<const Target> target = state_.get().target(reference.target, *this);
  const FirstRead wanted = first_read_within(reference, first);
  if (reference.length - wanted.length <= 2 * largest_run_gap) {
    if (std::shared_ptr<Blob> value = from_run(position, *target)) return value;
  }
  const auto file = open_file(reference.target, *target, wanted.offset, wanted.length);
  if (reference.offset + reference.length > file->size()) {
    fail(Errc::corrupt_data, "it refers to {} bytes at offset {} of {}, which has only {} bytes",
         reference.length, reference.offset, printable(target->shown), file->size());
  }
  return slice_of(file, reference.offset, reference.length);
}

}  // namespace omnizarr::references
