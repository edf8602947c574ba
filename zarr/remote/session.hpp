// What all the remote stores of one Context share. A forked child starts with a new session.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/os/per_process.hpp"
#include "zarr/remote/budget.hpp"

namespace omnizarr::remote {

class BucketConditions;

class Session {
 public:
  struct State {
    /// The bytes of objects that are being copied through this process.
    Budget relayed_bytes;
    std::mutex mutex;
    /// The key is the bucket's address. `mutex` guards the map.
    std::map<std::string, std::shared_ptr<BucketConditions>> buckets;
  };

  State& state() const { return state_.get(); }

 private:
  PerProcess<State> state_{[] { return std::make_shared<State>(); }};
};

}  // namespace omnizarr::remote
