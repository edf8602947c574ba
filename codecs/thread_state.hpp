// A codec library's working state, which is costly to make, and so is kept for each thread.
#pragma once

#include <memory>

namespace omnizarr {

/// The calling thread's own State. The destructor of a static or thread_local object may still
/// encode after the thread's State has been destroyed; it then gets a new one for each call.
template <class State>
std::shared_ptr<State> thread_state() {
  // A bool has no destructor, so it can be read until the thread has ended.
  thread_local bool is_destroyed = false;
  struct Holder {
    std::shared_ptr<State> state = std::make_shared<State>();
    ~Holder() { is_destroyed = true; }
  };
  if (is_destroyed) return std::make_shared<State>();
  thread_local const Holder holder;
  return holder.state;
}

}  // namespace omnizarr
