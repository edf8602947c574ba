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

/// Sets what stands between each RemoteOptions and the environment: the flags of a command. It must
/// be called before any thread opens a URL.
void set_process_options(RemoteOptions options);

}  // namespace omnizarr::remote
