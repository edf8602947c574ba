#pragma once

#include <functional>
#include <memory>
#include <string>

#include "omnizarr/export.hpp"
#include "omnizarr/group.hpp"

namespace omnizarr {

/// Creates an array that appears only when it is complete. It takes the path and the options as
/// create_array() does, and calls `populate` with a handle to the new array, which no reader can
/// open yet. `populate` may write to it, resize it and set its attributes. When `populate` returns,
/// the array is published, and with ArrayOptions::overwrite it replaces the old node only then. If
/// `populate` throws, the new array is discarded and the old node stays. docs/guarantees.md says
/// how each kind of store publishes.
///
/// Returns a handle to the published array. The handle that `populate` was given must not be used
/// afterwards: a call that reaches the store throws Errc::invalid_argument.
OMNIZARR_EXPORT Array build_array(const std::string& path, const ArrayOptions& options,
                                  const std::function<void(const Array&)>& populate);
OMNIZARR_EXPORT Array build_array(std::shared_ptr<Store> store, const std::string& path,
                                  const ArrayOptions& options,
                                  const std::function<void(const Array&)>& populate);
/// Builds a member of `parent`, and takes the name and the options as Group::create_array() does.
OMNIZARR_EXPORT Array build_array(const Group& parent, const std::string& name,
                                  const ArrayOptions& options,
                                  const std::function<void(const Array&)>& populate);

/// Works like build_array(), for a group and all the members that `populate` adds to it. On a store
/// that cannot rename, such as S3, a reader that knows a member's path may be able to open it
/// before the group appears; build the members too if they must not be seen incomplete. Unlike
/// create_group(), it refuses a folder that is neither empty nor an array or group.
OMNIZARR_EXPORT Group build_group(const std::string& path, const GroupOptions& options,
                                  const std::function<void(const Group&)>& populate);
OMNIZARR_EXPORT Group build_group(std::shared_ptr<Store> store, const std::string& path,
                                  const GroupOptions& options,
                                  const std::function<void(const Group&)>& populate);
OMNIZARR_EXPORT Group build_group(const Group& parent, const std::string& name,
                                  const GroupOptions& options,
                                  const std::function<void(const Group&)>& populate);

}  // namespace omnizarr
