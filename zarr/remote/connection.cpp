#include "zarr/remote/connection.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <new>

#include "core/error.hpp"
#include "core/os/per_process.hpp"
#include "zarr/remote/settings.hpp"

namespace omnizarr::remote {
namespace {

class IdleHandles {
 public:
  /// Never destroyed: arrays may be read during static destruction.
  static IdleHandles& instance() {
    static const auto* const handles = [] {
      if (const CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT); code != CURLE_OK)
        fail(Errc::io, "cannot start libcurl: {}", curl_easy_strerror(code));
      return new PerProcess<IdleHandles>([] { return std::make_shared<IdleHandles>(); });
    }();
    return handles->get();
  }

  /// Returns the most recently used handle, whose connection is the likeliest to be open, or null.
  CURL* take(const std::string& origin) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(),
                                    [&](const auto& entry) { return entry.first == origin; });
    if (found == idle_.end()) return nullptr;
    CURL* const handle = found->second;
    idle_.erase(found);
    return handle;
  }

  /// Returns the handle that was evicted to make room, or null.
  CURL* add(std::string origin, CURL* handle) {
    const std::lock_guard lock(mutex_);
    idle_.emplace_front(std::move(origin), handle);
    if (idle_.size() <= most_) return nullptr;
    CURL* const oldest = idle_.back().second;
    idle_.pop_back();
    return oldest;
  }

 private:
  const std::size_t most_ = most_connections();
  std::mutex mutex_;
  std::deque<std::pair<std::string, CURL*>> idle_;
};

}  // namespace

Connection::Connection(const std::string& url)
    : origin_(url.substr(0, url.find('/', url.find("://") + 3))),
      handle_(IdleHandles::instance().take(origin_)) {
  if (handle_ == nullptr) handle_ = curl_easy_init();
  if (handle_ == nullptr) throw std::bad_alloc();
}

Connection::~Connection() {
  curl_easy_reset(handle_);
  try {
    curl_easy_cleanup(IdleHandles::instance().add(std::move(origin_), handle_));
  } catch (const std::bad_alloc&) {
    curl_easy_cleanup(handle_);
  }
}

}  // namespace omnizarr::remote
