// The files of a web server, read-only. HTTP has no way to list them.
#pragma once

#include "zarr/remote/settings.hpp"
#include "zarr/remote/url.hpp"

namespace omnizarr::remote {

/// Returns the store whose keys lie below `root`, a prefix on the server of `url`. Each request has
/// the user and the query of `url`.
std::shared_ptr<Store> make_http_store(const Url& url, const std::string& root,
                                       const Settings& settings);

}  // namespace omnizarr::remote
