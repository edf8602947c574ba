#include "zarr/remote/s3_store.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "core/error.hpp"
#include "zarr/remote/s3_listing.hpp"
#include "zarr/remote/s3_object.hpp"
#include "zarr/store/copy_staging.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr::remote {
namespace {

class S3Store final : public Store {
 public:
  S3Store(const Url& url, std::string root, const RemoteOptions& options, const Settings& settings,
          const Scheduler& scheduler)
      : client_(std::make_shared<S3Client>(url.host, options, settings)),
        root_(std::move(root)),
        named_folder_(url.prefix()),
        scheduler_(client_->settings().requests == 1
                       ? Scheduler()
                       : scheduler.widened(client_->settings().requests)) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    require_key(key);
    return object_at(key).open(first);
  }

  bool start_open(std::string_view key, const FirstRead& first, const std::stop_token& stop,
                  const OpenCallback& done) const override {
    require_key(key);
    object_at(key).open(first, {{stop}, false}, done);
    return true;
  }

  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    require_key(key);
    return object_at(key).put(parts, options, scheduler_);
  }

  bool start_put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options,
                 const std::stop_token& stop, const PutCallback& done) override {
    require_key(key);
    return object_at(key).start_put(parts, options, stop, done);
  }

  bool is_asynchronous() const override { return true; }

  bool erase(std::string_view key, const PutOptions& options) override {
    require_key(key);
    return object_at(key).erase(options);
  }

  bool is_atomic(StoreChange change, std::string_view key) const override {
    return change == StoreChange::put ? object_at(key).can_edit()
                                      : object_at(key).erases_atomically();
  }

  void erase_prefix(std::string_view prefix) override {
    // The objects are erased only once the listing has ended, so that its pages do not shift.
    std::vector<std::string> objects;
    list_below(prefix, Depth::all, [&](const StoreEntry& entry) {
      // A server that tidies paths might take a name that is not a valid key for that of another
      // object. The marker of a folder, whose name ends in a slash, is erased with the folder.
      std::string_view name = entry.name;
      if (name.ends_with('/')) name.remove_suffix(1);
      if (entry.name.empty() ? !prefix.empty() : is_key(name))
        objects.push_back(std::string(prefix) + entry.name);
      return true;
    });
    scheduler_.parallel_for(objects.size(),
                            [&](std::uint64_t item) { object_at(objects[item]).erase({}); });
  }

  std::unique_ptr<Staging> stage(std::string_view prefix, const StagingOptions& options) override {
    const auto copy = [this](const std::string& from, const std::string& to, std::uint64_t size) {
      object_at(to).copy_from(object_at(from), size, scheduler_);
    };
    const auto erase_folders = [this](const std::set<std::string>& prefixes) {
      erase_empty_folders(prefixes);
    };
    return stage_by_copying(*this, prefix, options, {scheduler_, copy, erase_folders});
  }

  void list(std::string_view prefix, const Visitor& visit) const override {
    list_below(prefix, Depth::one_level,
               [&](const StoreEntry& entry) { return !is_key(entry.name) || visit(entry); });
  }

  void list_all(std::string_view prefix, const Visitor& visit) const override {
    list_below(prefix, Depth::all,
               [&](const StoreEntry& entry) { return !is_key(entry.name) || visit(entry); });
  }

  unsigned concurrent_requests() const override { return client_->settings().requests; }

  StoreTraits traits() const override {
    if (listing_ == Listing::unknown) {
      listing_ = with_key("s3://" + client_->bucket() + "/" + named_folder_, [&] {
        return may_list(*client_, named_folder_) ? Listing::permitted : Listing::forbidden;
      });
    }
    return {.writable = true,
            .listable = listing_ == Listing::permitted,
            .concurrent_requests = concurrent_requests()};
  }

  std::string describe(std::string_view key) const override {
    return "s3://" + client_->bucket() + "/" + object(key);
  }

 private:
  enum class Listing { unknown, permitted, forbidden };

  std::string object(std::string_view key) const { return root_ + std::string(key); }

  S3Object object_at(std::string_view key) const { return {client_, object(key)}; }

  void list_below(std::string_view prefix, Depth depth,
                  FunctionRef<bool(const StoreEntry&)> visit) const {
    require_prefix(prefix);
    with_key(describe(prefix), [&] { list_objects(*client_, object(prefix), depth, visit); });
  }

  /// A service on a file system, such as SeaweedFS, keeps a folder after its last key has gone, and
  /// then refuses a key of that name.
  void erase_empty_folders(const std::set<std::string>& prefixes) const {
    std::map<std::ptrdiff_t, std::vector<std::string>, std::greater<>> deepest_first;
    for (const std::string& prefix : prefixes)
      deepest_first[std::count(prefix.begin(), prefix.end(), '/')].push_back(prefix);
    for (const auto& level : deepest_first) {
      // A service without folders may refuse this, which does no harm.
      scheduler_.parallel_for(level.second.size(), [&](std::uint64_t item) {
        client_->send(object(level.second[item]), {}, {.method = "DELETE"});
      });
    }
  }

  const std::shared_ptr<const S3Client> client_;
  const std::string root_;
  const std::string named_folder_;
  const Scheduler scheduler_;
  mutable std::atomic<Listing> listing_ = Listing::unknown;
};

}  // namespace

std::shared_ptr<Store> make_s3_store(const Url& url, const std::string& root,
                                     const RemoteOptions& options, const Settings& settings,
                                     const Scheduler& scheduler) {
  return std::make_shared<S3Store>(url, root, options, settings, scheduler);
}

}  // namespace omnizarr::remote
