// From the path or URL in a reference to the file that it names, which is called its target.
//
// A reference file may come from anyone, and could name the user's private files or the servers of
// a private network. A target must therefore lie below the reference file's folder, on its host, or
// below one of ContextOptions::reference_roots.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "zarr/remote/open.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr::references {

/// Returns the store of a URL, and the URL's path in it. It sends no request.
using UrlOpener = std::function<remote::Place(const std::string& url)>;

struct Target {
  std::shared_ptr<Store> store;
  std::string key;
  std::string shown;
  bool is_local_file = false;
};

/// Any thread may call any member.
class TargetResolver {
 public:
  /// `file` is the reference file.
  TargetResolver(const Location& file, const std::vector<std::string>& roots, UrlOpener open_url);

  /// Throws Errc::io for a target that is not allowed, or for a local one that does not exist. It
  /// neither opens a file nor sends a request.
  Target resolve(const std::string& name) const;
  /// Whether `name` is a URL on a host that has targets which are allowed.
  bool has_known_host(const std::string& name) const;

 private:
  struct UrlRoot {
    std::string origin;
    std::string prefix;
  };

  Target at_url(const std::string& url) const;
  Target in_own_store(const std::string& path) const;
  Target beside_file(const std::string& path) const;
  Target on_disk(const std::string& path) const;
  bool is_allowed_on_disk(const std::string& real) const;
  remote::Place place_of(const std::string& url) const;

  std::shared_ptr<Store> store_;
  std::string folder_prefix_;
  bool is_on_host_;
  /// The folder of a local reference file, with its links resolved.
  std::optional<std::string> folder_;
  std::string working_folder_;
  std::vector<std::string> local_roots_;
  std::vector<UrlRoot> url_roots_;
  UrlOpener open_url_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<Store>> buckets_;
};

}  // namespace omnizarr::references
