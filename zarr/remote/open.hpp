// From a URL to its store. This is all that is built of the component when it is off.
#pragma once

#include "omnizarr/context.hpp"
#include "omnizarr/remote.hpp"

namespace omnizarr::remote {

struct Place {
  std::shared_ptr<Store> store;  ///< At the root of the server or bucket.
  std::string prefix;
};

/// Sends no request. The store has the options, the threads and the session of `context`.
Place open_url(const std::string& url, const Context& context);

}  // namespace omnizarr::remote
