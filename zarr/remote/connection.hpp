// The process's idle connections, which all of its stores share.
#pragma once

#include <curl/curl.h>

#include <string>

namespace omnizarr::remote {

/// A handle of libcurl, on loan. If an idle one last spoke to the server of `url`, it is that one,
/// and its connection is used again. A forked child starts with none.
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
