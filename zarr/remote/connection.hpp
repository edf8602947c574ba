// The process's idle connections, which all of its stores share.
#pragma once

#include <curl/curl.h>

#include <string>

namespace omnizarr::remote {

/// A libcurl handle, borrowed from the pool. An idle handle that last spoke to the server of `url`
/// is preferred, so that its connection is reused. A forked child starts with an empty pool.
class Connection {
 public:
  explicit Connection(const std::string& url);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  CURL* handle() const { return handle_; }

 private:
  std::string origin_;
  CURL* handle_;
};

}  // namespace omnizarr::remote
