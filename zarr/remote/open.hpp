// From a URL to its store. This is all that is built of the component when it is off.
#pragma once

#include "core/scheduler.hpp"
#include "omnizarr/remote.hpp"

namespace omnizarr::remote {

struct Place {
  std::shared_ptr<Store> store;  ///< At the root of the server or bucket.
  std::string prefix;
};

/// Sends no request. `scheduler` runs the requests of a call that needs many.
Place open_url(const std::string& url, const RemoteOptions& options, const Scheduler& scheduler);

/// Sets what stands between each RemoteOptions and the environment: the flags of a command. It must
/// be called before any thread opens a URL.
void set_process_options(RemoteOptions options);

}  // namespace omnizarr::remote
