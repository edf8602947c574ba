// The state behind a Context, and the library's access to the state behind any public handle.
#pragma once

#include <memory>

#include "core/counters.hpp"
#include "core/scheduler.hpp"
#include "omnizarr/async.hpp"
#include "omnizarr/group.hpp"

namespace omnizarr {

class ContextCache;
namespace remote {
class Session;
}

/// zarr/handles/context.cpp builds it, since that needs the layers above this one.
struct Context::Impl {
  ContextOptions options;
  Scheduler scheduler;
  std::shared_ptr<Counters> counters;
  std::shared_ptr<const ContextCache> cache;  ///< Null if the cache is off.
  std::shared_ptr<const remote::Session> remote_session;
};

/// The friend of the public handles. Only the library uses it.
struct Access {
  using ArrayImpl = Array::Impl;
  using GroupImpl = Group::Impl;
  using ArrayOrGroupImpl = ArrayOrGroup::Impl;
  using OperationImpl = Operation::Impl;

  static const Context::Impl& of(const Context& context) { return *context.impl_; }
  static ArrayImpl& of(const Array& array) { return *array.impl_; }
  static GroupImpl& of(const Group& group) { return *group.impl_; }
  static ArrayOrGroupImpl& of(const ArrayOrGroup& node) { return *node.impl_; }

  static Array handle(std::shared_ptr<ArrayImpl> impl) { return Array(std::move(impl)); }
  static Group handle(std::shared_ptr<GroupImpl> impl) { return Group(std::move(impl)); }
  static ArrayOrGroup handle(std::shared_ptr<ArrayOrGroupImpl> impl) {
    return ArrayOrGroup(std::move(impl));
  }
  static Operation handle(std::shared_ptr<OperationImpl> impl) {
    return Operation(std::move(impl));
  }
};

}  // namespace omnizarr
