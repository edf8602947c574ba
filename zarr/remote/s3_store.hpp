// The objects of an S3 bucket.
#pragma once

#include "core/scheduler.hpp"
#include "zarr/remote/settings.hpp"
#include "zarr/remote/url.hpp"

namespace omnizarr::remote {

/// Returns the store whose keys lie below `root`, a prefix in the bucket of `url`. It counts as
/// listable if the folder that `url` names may be listed.
std::shared_ptr<Store> make_s3_store(const Url& url, const std::string& root,
                                     const RemoteOptions& options, const Settings& settings,
                                     const Scheduler& scheduler);

}  // namespace omnizarr::remote
