// From a user's path or URL to a place in a store.
#pragma once

#include "zarr/remote/open.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {

/// Resolves a path or URL. If it names a metadata document, the result is the document's folder.
/// The store is at the root of the file system, server, bucket or zip file, so that the groups
/// above the place can be reached. `context` supplies the URL schemes and the RemoteOptions.
Location locate(const std::string& path, Mode mode, const Context& context = {});
Location locate(std::shared_ptr<Store> store, const std::string& path);

/// Returns the store of a URL of any scheme, and the URL's path in it, whatever that path names.
remote::Place place_of_url(const std::string& url, Mode mode, const Context& context);

/// Whether `path` is a URL of one of ContextOptions::schemes.
bool has_own_scheme(const std::string& path, const Context& context);

}  // namespace omnizarr
