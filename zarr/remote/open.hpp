// From a URL to its store. In a build without libcurl, only this file of the folder is compiled.
#pragma once

#include "omnizarr/context.hpp"
#include "omnizarr/remote.hpp"

namespace omnizarr::remote {

struct Place {
  std::shared_ptr<Store> store;  ///< At the root of the server or bucket.
  std::string prefix;
};

/// Sends no request. The store has the options, the threads and the session of `context`.
/// The same URL gives the same store while that is in use, unless the settings have changed.
Place open_url(const std::string& url, const Context& context);

}  // namespace omnizarr::remote
