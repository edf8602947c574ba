#include "zarr/remote/s3_store.hpp"

#include <atomic>

#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/remote/remote_blob.hpp"
#include "zarr/remote/s3_error.hpp"
#include "zarr/remote/s3_listing.hpp"
#include "zarr/remote/s3_upload.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/remote_store.hpp"

namespace omnizarr::remote {
namespace {

bool is_no_such_key(const Response& response) {
  return response.status == 404 && S3Error::of(response).code != "NoSuchBucket";
}

bool holds_value(const Blob& blob, std::span<const Bytes> parts) {
  if (blob.size() != total_size(parts)) return false;
  const Bytes stored = blob.read(0, blob.size());
  std::size_t offset = 0;
  return std::all_of(parts.begin(), parts.end(), [&](const Bytes& part) {
    return stored.slice(std::exchange(offset, offset + part.size()), part.size()).text() ==
           part.text();
  });
}

class S3Object final : public Resource {
 public:
  S3Object(std::shared_ptr<const S3Client> client, std::string name)
      : client_(std::move(client)), name_(std::move(name)) {}

  Response get(Request request) const override { return client_->send(name_, {}, request); }

  bool means_absent(const Response& response) const override {
    return is_no_such_key(response) ||
           (client_->settings().forbidden_as_absent && is_access_denied(response));
  }

  [[noreturn]] void refuse(const Response& response) const override {
    if (is_access_denied(response)) fail_forbidden(client_->unsigned_note());
    client_->refuse(response, "read it");
  }

  bool may_transform() const override { return false; }

 private:
  std::shared_ptr<const S3Client> client_;
  std::string name_;
};

class S3Store final : public ObjectStore {
 public:
  S3Store(const Url& url, std::string root, const RemoteOptions& options,
          const Scheduler& scheduler)
      : client_(std::make_shared<S3Client>(url.host, options)),
        root_(std::move(root)),
        named_folder_(url.prefix()),
        scheduler_(client_->settings().requests == 1
                       ? Scheduler()
                       : scheduler.widened(client_->settings().requests)) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    require_key(key);
    return open_resource(std::make_unique<S3Object>(client_, object(key)), describe(key), first);
  }

  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    require_key(key);
    if (options.if_version && options.if_absent) return false;
    Headers conditions;
    if (options.if_absent) conditions["if-none-match"] = "*";
    return with_key(describe(key), [&] {
      if (options.if_version) conditions["if-match"] = checked_etag(*options.if_version);
      const Outcome outcome = upload(*client_, object(key), parts, conditions, scheduler_);
      if (outcome != Outcome::in_doubt) return outcome == Outcome::done;
      const std::shared_ptr<Blob> stored = open(key, {});
      return stored && holds_value(*stored, parts);
    });
  }

  bool erase(std::string_view key, const PutOptions& options) override {
    require_key(key);
    if (!options.if_version && !options.if_absent) return erase_object(key, {});
    // S3 has no If-None-Match here, and not all of its likes heed If-Match.
    const std::shared_ptr<Blob> stored = open(key, {FirstRead::Part::head, 1});
    if (!stored) return !options.if_version;
    return !options.if_absent && stored->version() == *options.if_version &&
           erase_object(key, {{"if-match", checked_etag(*options.if_version)}});
  }

  void erase_prefix(std::string_view prefix) override {
    erase_where(std::string(prefix), [](std::string_view) { return true; });
  }

  void erase_where(const std::string& prefix, KeyTest is_unwanted) override {
    for_each_object(prefix, [&](const StoreEntry& entry) {
      // A server that tidies paths might take a name that is no key for one elsewhere.
      std::string_view name = entry.name;
      if (name.ends_with('/')) name.remove_suffix(1);  // The mark of a folder goes with the folder.
      if ((entry.name.empty() || is_key(name)) && !(prefix + entry.name).empty() &&
          is_unwanted(entry.name)) {
        erase_object(prefix + entry.name, {});
      }
    });
  }

  void copy_where(const std::string& from, const std::string& to, KeyTest is_wanted) override {
    for_each_object(from, [&](const StoreEntry& entry) {
      if (!is_key(entry.name) || !is_wanted(entry.name)) return;
      with_key(describe(to + entry.name), [&] {
        copy_object(*client_, object(from + entry.name), object(to + entry.name), entry.size,
                    scheduler_);
      });
    });
  }

  void list(std::string_view prefix, const Visitor& visit) const override {
    list_below(prefix, Depth::one_level,
               [&](const StoreEntry& entry) { return !is_key(entry.name) || visit(entry); });
  }

  void walk(const std::string& prefix,
            FunctionRef<bool(const std::string&, std::uint64_t)> visit) const override {
    list_below(prefix, Depth::all, [&](const StoreEntry& entry) {
      return !is_key(entry.name) || visit(entry.name, entry.size);
    });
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

  /// An empty header would be left out, and the condition with it.
  static std::string checked_etag(const std::string& version) {
    if (version.empty() || version.find(' ') != std::string::npos || printable(version) != version)
      fail(Errc::io, "it cannot be changed safely, since the server gave no ETag for it");
    return version;
  }

  bool erase_object(std::string_view key, const Headers& conditions) {
    return with_key(describe(key), [&] {
      const Response response =
          client_->send(object(key), {}, {.method = "DELETE", .headers = conditions});
      if (response.is_success()) return true;
      if (is_no_such_key(response)) return conditions.empty() || response.attempts > 1;
      if (response.status != 412 || conditions.empty()) client_->refuse(response, "erase it");
      return false;
    });
  }

  void list_below(std::string_view prefix, Depth depth,
                  FunctionRef<bool(const StoreEntry&)> visit) const {
    require_prefix(prefix);
    with_key(describe(prefix), [&] { list_objects(*client_, object(prefix), depth, visit); });
  }

  /// In parallel, and only once the listing is over, so that `action` may change the folder.
  void for_each_object(const std::string& prefix, FunctionRef<void(const StoreEntry&)> action) {
    std::vector<StoreEntry> entries;
    list_below(prefix, Depth::all, [&](const StoreEntry& entry) {
      entries.push_back(entry);
      return true;
    });
    scheduler_.parallel_for(entries.size(), [&](std::uint64_t item) { action(entries[item]); });
  }

  const std::shared_ptr<const S3Client> client_;
  const std::string root_;
  const std::string named_folder_;
  const Scheduler scheduler_;
  mutable std::atomic<Listing> listing_ = Listing::unknown;
};

}  // namespace

std::shared_ptr<Store> make_s3_store(const Url& url, const std::string& root,
                                     const RemoteOptions& options, const Scheduler& scheduler) {
  return std::make_shared<S3Store>(url, root, options, scheduler);
}

}  // namespace omnizarr::remote
