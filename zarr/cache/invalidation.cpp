#include "zarr/cache/invalidation.hpp"

#include <boost/filesystem/operations.hpp>

#include "core/os/per_process.hpp"
#include "zarr/cache/chunk_cache.hpp"
#include "zarr/store/directory_store.hpp"

namespace omnizarr {
namespace {

class Watchers {
 public:
  /// Never destroyed: arrays may be written during static destruction.
  static Watchers& instance() {
    static const auto* const watchers =
        new PerProcess<Watchers>([] { return std::make_shared<Watchers>(); });
    return watchers->get();
  }

  bool may_have_any() const { return has_any_; }

  void add(const std::shared_ptr<ChunkCache>& cache) {
    const std::lock_guard lock(mutex_);
    std::erase_if(caches_, [](const auto& other) { return other.expired(); });
    caches_.push_back(cache);
    has_any_ = true;
  }

  std::vector<std::shared_ptr<ChunkCache>> living() {
    std::vector<std::shared_ptr<ChunkCache>> caches;
    const std::lock_guard lock(mutex_);
    for (const auto& watcher : caches_) {
      if (auto cache = watcher.lock()) caches.push_back(std::move(cache));
    }
    has_any_ = !caches.empty();
    return caches;
  }

 private:
  std::atomic<bool> has_any_ = false;
  std::mutex mutex_;
  std::vector<std::weak_ptr<ChunkCache>> caches_;
};

}  // namespace

void watch_for_changes(const std::shared_ptr<ChunkCache>& cache) {
  Watchers::instance().add(cache);
}

std::string cache_folder(const Location& location) {
  const auto* directory = dynamic_cast<const DirectoryStore*>(location.store.get());
  if (directory == nullptr) return location.store->describe("") + location.prefix;
  std::string folder = directory->folder_of(location.prefix);
  boost::system::error_code error;
  const auto resolved = boost::filesystem::weakly_canonical(folder, error);
  if (!error) folder = resolved.string();
  return folder.ends_with('/') ? folder : folder + "/";
}

const std::string& ChangingFolder::name() const {
  std::call_once(once_, [this] { name_ = cache_folder(location_); });
  return name_;
}

Change::Change(const ChangingFolder& folder, const Dims* chunk) : folder_(folder), chunk_(chunk) {
  // The change may remove a link on the way to the folder.
  if (Watchers::instance().may_have_any()) folder_.name();
}

Change::~Change() {
  if (!Watchers::instance().may_have_any()) return;
  const std::string prefix =
      chunk_ != nullptr ? ChunkCache::key_of(folder_.name(), *chunk_) : folder_.name();
  for (const auto& cache : Watchers::instance().living()) cache->drop_all(prefix);
}

}  // namespace omnizarr
