#include "zarr/cache/chunk_cache.hpp"

namespace omnizarr {
namespace {

bool is_same(const Decoding& a, const Decoding& b) {
  return !a.source.owner_before(b.source) && !b.source.owner_before(a.source) &&
         a.strict == b.strict && a.document == b.document;
}

void append_number(std::string& key, std::uint64_t number) {
  key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

/// Holds the cache's mutex. What is discarded is freed, or closed, once that is released.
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

std::string ChunkCache::key_of(const std::string& folder, const Dims& index) {
  std::string key;
  key.reserve(folder.size() + 1 + (index.size() + 1) * sizeof(std::uint64_t));
  key.append(folder).push_back('\0');
  for (const std::int64_t number : index) append_number(key, static_cast<std::uint64_t>(number));
  return key;
}

std::shared_ptr<const Decoding> ChunkCache::share(Decoding decoding) {
  const Lock lock(mutex_);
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
  std::string key = key_of(decoding->folder, index);
  append_number(key, decoding->serial);
  Lock lock(mutex_);
  const auto found = records_.lower_bound(key);
  if (found != records_.end() && found->first == key) {
    touch(*found->second, admission);
    return found->second;
  }
  if (!admits(admission, item_bytes + expected_bytes)) return nullptr;
  auto record = std::make_shared<Record>();
  record->decoding_ = decoding;
  record->key_ = &records_.emplace_hint(found, std::move(key), record)->first;
  enter(*record, *record, admission);
  trim(lock);
  return record;
}

std::shared_ptr<ChunkCache::Part> ChunkCache::part(Record& record, const PartPath& path,
                                                   Admission admission,
                                                   std::uint64_t expected_bytes) {
  Lock lock(mutex_);
  if (record.record_ == nullptr) return nullptr;
  std::shared_ptr<Part> part;
  if (const auto found = record.parts_.find(path); found != record.parts_.end()) {
    part = found->second;
    touch(*part, admission);
  } else {
    if (!admits(admission, expected_bytes)) return nullptr;
    part = std::make_shared<Part>();
    part->path_ = &record.parts_.emplace(path, part).first->first;
    enter(*part, record, admission);
  }
  touch(record, admission);
  trim(lock);
  return part;
}

bool ChunkCache::has_part(const Record& record, const PartPath& path) const {
  const Lock lock(mutex_);
  return record.parts_.contains(path);
}

void ChunkCache::finish(Part& part, std::uint64_t bytes, bool is_read_ahead) {
  Lock lock(mutex_);
  if (part.record_ != nullptr && !admits(Admission::evicting, item_bytes + bytes))
    remove(part, lock);
  if (is_read_ahead) counters_->read_aheads.add();
  if (part.record_ != nullptr) {
    part.bytes_ += bytes;
    bytes_ += bytes;
    if (is_read_ahead) unread_bytes_ += part.bytes_;
    part.unread_ = is_read_ahead;
  } else if (is_read_ahead) {
    counters_->read_aheads_wasted.add();
  }
  part.ready = true;
  trim(lock);
}

void ChunkCache::note_hit(Part& part) {
  counters_->hits.add();
  if (take_unread(part)) counters_->read_aheads_used.add();
}

BlobPtr ChunkCache::blob_of(Record& record) {
  const Lock lock(mutex_);
  if (record.kept_blob_) files_.splice(files_.begin(), files_, record.file_use_);
  return record.blob_.lock();
}

void ChunkCache::set_blob(Record& record, const BlobPtr& blob, bool keep) {
  Lock lock(mutex_);
  close_file(record, lock);
  record.blob_ = blob;
  if (!keep || !blob || record.record_ == nullptr) return;
  record.file_use_ = files_.insert(files_.begin(), &record);
  record.kept_blob_ = blob;
  if (files_.size() > most_files_) close_file(*files_.back(), lock);
}

void ChunkCache::close_files(const Decoding& decoding) {
  Lock lock(mutex_);
  for (auto next = files_.begin(); next != files_.end();) {
    if (Record& record = **next++; record.decoding_.get() == &decoding) close_file(record, lock);
  }
}

void ChunkCache::drop(Record& record) {
  Lock lock(mutex_);
  if (record.record_ != nullptr) remove(record, lock);
}

void ChunkCache::drop_all(const std::string& prefix) {
  Lock lock(mutex_);
  for (auto next = records_.lower_bound(prefix);
       next != records_.end() && next->first.starts_with(prefix);) {
    remove(*(next++)->second, lock);
  }
}

std::uint64_t ChunkCache::bytes() const {
  const Lock lock(mutex_);
  return bytes_;
}

std::size_t ChunkCache::open_files() const {
  const Lock lock(mutex_);
  return files_.size();
}

bool ChunkCache::admits(Admission admission, std::uint64_t bytes) const {
  return item_bytes + bytes <= capacity_ - (admission == Admission::free_space ? bytes_ : 0);
}

void ChunkCache::enter(Item& item, Record& record, Admission admission) {
  item.use_ = uses_.insert(admission == Admission::evicting ? uses_.begin() : uses_.end(), &item);
  item.record_ = &record;
  item.bytes_ = item_bytes;
  bytes_ += item_bytes;
}

void ChunkCache::touch(Item& item, Admission admission) {
  if (admission == Admission::evicting) uses_.splice(uses_.begin(), uses_, item.use_);
}

void ChunkCache::trim(Lock& lock) {
  while (bytes_ > capacity_) remove(*uses_.back(), lock);
}

void ChunkCache::remove(Item& item, Lock& lock) {
  Record& record = *std::exchange(item.record_, nullptr);
  uses_.erase(item.use_);
  bytes_ -= item.bytes_;
  if (&item == &record) {
    while (!record.parts_.empty()) remove(*record.parts_.begin()->second, lock);
    close_file(record, lock);
    lock.discard(std::move(records_.extract(*record.key_).mapped()));
  } else {
    auto& part = static_cast<Part&>(item);
    if (take_unread(part)) counters_->read_aheads_wasted.add();
    lock.discard(std::move(record.parts_.extract(*part.path_).mapped()));
  }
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
