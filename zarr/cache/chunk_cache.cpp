#include "zarr/cache/chunk_cache.hpp"

#include <chrono>
#include <functional>
#include <utility>

namespace omnizarr {
namespace {

bool is_same(const Decoding& a, const Decoding& b) {
  return !a.source.owner_before(b.source) && !b.source.owner_before(a.source) &&
         a.strict == b.strict && a.document == b.document;
}

void append_number(std::string& key, std::uint64_t number) {
  key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// The prefix of the keys of a stored chunk's Records.
std::string chunk_key_of(const std::string& folder, const Dims& index) {
  std::string key;
  key.reserve(folder.size() + 1 + (index.size() + 1) * sizeof(std::uint64_t));
  key.append(folder).push_back('\0');
  for (const std::int64_t number : index) append_number(key, static_cast<std::uint64_t>(number));
  return key;
}

/// A clock orders the uses in different stripes with no shared counter.
std::int64_t rank_of_now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

/// Holds a mutex of the cache. What is discarded is freed, or closed, once that is released.
class ChunkCache::Lock {
 public:
  explicit Lock(std::mutex& mutex) : lock_(mutex) {}
  void discard(std::shared_ptr<const void> owner) { discarded_.push_back(std::move(owner)); }

 private:
  std::vector<std::shared_ptr<const void>> discarded_;
  std::lock_guard<std::mutex> lock_;
};

ChunkCache::ChunkCache(std::uint64_t capacity, std::size_t most_files,
                       std::shared_ptr<Counters> counters)
    : capacity_(capacity), most_files_(most_files), counters_(std::move(counters)) {}

std::uint64_t ChunkCache::tick() {
  static std::atomic<std::uint64_t> ticks = 0;
  return ++ticks;
}

std::shared_ptr<const Decoding> ChunkCache::share(Decoding decoding) {
  const Lock lock(decodings_mutex_);
  if (decodings_.size() > 2 * decodings_after_pruning_ + 16) {
    std::erase_if(decodings_, [](const auto& entry) { return entry.second.expired(); });
    decodings_after_pruning_ = decodings_.size();
  }
  for (auto [next, end] = decodings_.equal_range(decoding.folder); next != end; ++next) {
    if (auto other = next->second.lock(); other && is_same(*other, decoding)) return other;
  }
  decoding.serial = tick();
  auto shared = std::make_shared<const Decoding>(std::move(decoding));
  decodings_.emplace(shared->folder, shared);
  return shared;
}

std::shared_ptr<ChunkCache::Record> ChunkCache::record(
    const std::shared_ptr<const Decoding>& decoding, const Dims& index, Admission admission,
    std::uint64_t expected_bytes) {
  std::string key = chunk_key_of(decoding->folder, index);
  Stripe& stripe = stripe_of(key);
  append_number(key, decoding->serial);
  const auto find = [&]() -> std::shared_ptr<Record> {
    const auto found = stripe.records.find(key);
    if (found == stripe.records.end()) return nullptr;
    touch(*found->second, admission);
    return found->second;
  };
  {
    const Lock lock(stripe.mutex);
    if (auto found = find()) return found;
  }
  auto record = std::make_shared<Record>();
  if (!admits(admission, item_bytes + expected_bytes) || !reserve(item_bytes, admission, nullptr))
    return nullptr;
  const Lock lock(stripe.mutex);
  if (auto found = find()) {
    bytes_ -= item_bytes;
    return found;
  }
  record->decoding_ = decoding;
  record->stripe_ = &stripe;
  record->key_ = &stripe.records.emplace(std::move(key), record).first->first;
  enter(*record, *record, admission);
  return record;
}

std::shared_ptr<ChunkCache::Part> ChunkCache::part(Record& record, const PartPath& path,
                                                   Admission admission,
                                                   std::uint64_t expected_bytes) {
  const auto find = [&]() -> std::shared_ptr<Part> {
    const auto found = record.parts_.find(path);
    if (found == record.parts_.end()) return nullptr;
    touch(*found->second, admission);
    touch(record, admission);
    return found->second;
  };
  {
    const Lock lock(record.stripe_->mutex);
    if (auto found = find(); found || record.record_ == nullptr) return found;
  }
  auto part = std::make_shared<Part>();
  if (!admits(admission, expected_bytes) || !reserve(item_bytes, admission, &record))
    return nullptr;
  const Lock lock(record.stripe_->mutex);
  if (auto found = find(); found || record.record_ == nullptr) {
    bytes_ -= item_bytes;
    return found;
  }
  part->stripe_ = record.stripe_;
  part->path_ = &record.parts_.emplace(path, part).first->first;
  enter(*part, record, admission);
  touch(record, admission);
  return part;
}

bool ChunkCache::has_part(const Record& record, const PartPath& path) const {
  const Lock lock(record.stripe_->mutex);
  return record.parts_.contains(path);
}

void ChunkCache::finish(Part& part, std::uint64_t bytes, bool is_read_ahead) {
  const bool has_room =
      admits(Admission::evicting, item_bytes + bytes) && reserve(bytes, Admission::evicting, &part);
  Lock lock(part.stripe_->mutex);
  if (part.record_ != nullptr && !has_room) remove(part, lock);
  if (is_read_ahead) counters_->read_aheads.add();
  if (part.record_ != nullptr) {
    part.bytes_ += bytes;
    if (is_read_ahead) unread_bytes_ += part.bytes_;
    part.unread_ = is_read_ahead;
  } else {
    if (has_room) bytes_ -= bytes;
    if (is_read_ahead) counters_->read_aheads_wasted.add();
  }
  part.ready = true;
}

void ChunkCache::note_hit(Part& part) {
  counters_->hits.add();
  if (take_unread(part)) counters_->read_aheads_used.add();
}

BlobPtr ChunkCache::blob_of(Record& record) {
  const Lock lock(record.stripe_->mutex);
  if (record.was_kept_) {
    const std::lock_guard files_lock(files_mutex_);
    if (record.kept_blob_) files_.splice(files_.begin(), files_, record.file_use_);
  }
  return record.blob_.lock();
}

void ChunkCache::set_blob(Record& record, const BlobPtr& blob, bool keep) {
  Lock lock(record.stripe_->mutex);
  release_file(record, lock);
  record.blob_ = blob;
  if (!keep || !blob || record.record_ == nullptr) return;
  const std::lock_guard files_lock(files_mutex_);
  record.file_use_ = files_.insert(files_.begin(), &record);
  record.kept_blob_ = blob;
  record.was_kept_ = true;
  if (files_.size() > most_files_) close_file(*files_.back(), lock);
}

void ChunkCache::close_files(const Decoding& decoding) {
  Lock lock(files_mutex_);
  for (auto next = files_.begin(); next != files_.end();) {
    if (Record& record = **next++; record.decoding_.get() == &decoding) close_file(record, lock);
  }
}

void ChunkCache::drop(Record& record) {
  Lock lock(record.stripe_->mutex);
  if (record.record_ != nullptr) remove(record, lock);
}

void ChunkCache::drop_all(const std::string& prefix) {
  for (Stripe& stripe : stripes_) drop_in(stripe, prefix);
}

void ChunkCache::on_change(const std::string& folder, const Dims* chunk) {
  if (chunk == nullptr) return drop_all(folder);
  const std::string key = chunk_key_of(folder, *chunk);
  drop_in(stripe_of(key), key);
}

std::size_t ChunkCache::open_files() const {
  const Lock lock(files_mutex_);
  return files_.size();
}

ChunkCache::Stripe& ChunkCache::stripe_of(const std::string& chunk_key) {
  return stripes_[std::hash<std::string>()(chunk_key) % stripes_.size()];
}

bool ChunkCache::admits(Admission admission, std::uint64_t bytes) const {
  return item_bytes + bytes <= capacity_ - (admission == Admission::free_space ? bytes_.load() : 0);
}

bool ChunkCache::reserve(std::uint64_t bytes, Admission admission, const Item* needed) {
  while (needed == nullptr || needed->record_ != nullptr) {
    if (std::uint64_t total = bytes_; bytes <= capacity_ - total) {
      if (bytes_.compare_exchange_weak(total, total + bytes)) return true;
    } else if (admission == Admission::free_space || !evict_one()) {
      return false;
    }
  }
  return false;
}

bool ChunkCache::evict_one() {
  Stripe* lowest = nullptr;
  std::int64_t lowest_rank = no_rank;
  for (Stripe& stripe : stripes_) {
    if (const std::int64_t rank = stripe.lowest_rank; rank < lowest_rank) {
      lowest = &stripe;
      lowest_rank = rank;
    }
  }
  if (lowest == nullptr) return false;
  Lock lock(lowest->mutex);
  // If another thread has used or evicted the item meanwhile, the caller looks again.
  if (lowest->lowest_rank == lowest_rank) remove(*lowest->uses.back(), lock);
  return true;
}

void ChunkCache::enter(Item& item, Record& record, Admission admission) {
  std::list<Item*>& uses = item.stripe_->uses;
  const bool evicts = admission == Admission::evicting;
  item.use_ = uses.insert(evicts ? uses.begin() : uses.end(), &item);
  item.rank_ = evicts ? rank_of_now() : -rank_of_now();
  item.record_ = &record;
  item.bytes_ = item_bytes;
  publish_lowest_rank(*item.stripe_);
}

void ChunkCache::touch(Item& item, Admission admission) {
  if (admission != Admission::evicting) return;
  std::list<Item*>& uses = item.stripe_->uses;
  const bool was_last = uses.back() == &item;
  uses.splice(uses.begin(), uses, item.use_);
  item.rank_ = rank_of_now();
  if (was_last) publish_lowest_rank(*item.stripe_);
}

void ChunkCache::publish_lowest_rank(Stripe& stripe) {
  stripe.lowest_rank = stripe.uses.empty() ? no_rank : stripe.uses.back()->rank_;
}

void ChunkCache::remove(Item& item, Lock& lock) {
  Record& record = *item.record_.exchange(nullptr);
  Stripe& stripe = *item.stripe_;
  stripe.uses.erase(item.use_);
  bytes_ -= item.bytes_;
  publish_lowest_rank(stripe);
  if (&item == &record) {
    while (!record.parts_.empty()) remove(*record.parts_.begin()->second, lock);
    release_file(record, lock);
    lock.discard(std::move(stripe.records.extract(*record.key_).mapped()));
  } else {
    auto& part = static_cast<Part&>(item);
    if (take_unread(part)) counters_->read_aheads_wasted.add();
    lock.discard(std::move(record.parts_.extract(*part.path_).mapped()));
  }
}

void ChunkCache::drop_in(Stripe& stripe, const std::string& prefix) {
  Lock lock(stripe.mutex);
  for (auto next = stripe.records.lower_bound(prefix);
       next != stripe.records.end() && next->first.starts_with(prefix);) {
    remove(*(next++)->second, lock);
  }
}

void ChunkCache::release_file(Record& record, Lock& lock) {
  if (!std::exchange(record.was_kept_, false)) return;
  const std::lock_guard files_lock(files_mutex_);
  close_file(record, lock);
}

void ChunkCache::close_file(Record& record, Lock& lock) {
  if (!record.kept_blob_) return;
  files_.erase(record.file_use_);
  lock.discard(std::exchange(record.kept_blob_, nullptr));
}

bool ChunkCache::take_unread(Part& part) {
  if (!part.unread_ || !part.unread_.exchange(false)) return false;
  unread_bytes_ -= part.bytes_;
  return true;
}

}  // namespace omnizarr
