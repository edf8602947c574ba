// One attempt at one request, as an easy handle of libcurl. io_loop.hpp runs it.
#pragma once

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <exception>
#include <memory>
#include <optional>
#include <variant>

#include "zarr/remote/body.hpp"
#include "zarr/remote/message.hpp"
#include "zarr/remote/settings.hpp"

namespace omnizarr::remote {

/// Why no complete response arrived.
struct Failure {
  enum class Kind {
    broken,   ///< A transient failure, worth retrying at once.
    stalled,  ///< A transient failure that took long or is likely to recur.
    lasting,
  };
  Kind kind;
  std::string cause;
};

using TransferResult = std::variant<Response, Failure>;

class Transfer {
 public:
  using Clock = std::chrono::steady_clock;

  /// `settings` must outlive the transfer.
  Transfer(Request request, const Settings& settings);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  CURL* handle() const { return handle_.get(); }
  /// When the transfer began, or last sent or received anything.
  Clock::time_point last_progress() const { return last_progress_; }
  /// Takes the code with which the transfer ended. Returns nothing if the attempt does not count,
  /// and must be made again.
  std::optional<TransferResult> finish(CURLcode code);

 private:
  template <class Value>
  void set(CURLoption option, Value value);
  void set_protocol();
  void set_trust();
  void set_headers();
  void set_callbacks();

  /// No exception may pass through libcurl.
  template <std::size_t (Transfer::*member)(char*, std::size_t)>
  static std::size_t guarded(char* data, std::size_t size, std::size_t count, void* self);
  std::size_t take_header(char* data, std::size_t size);
  std::size_t take_body(char* data, std::size_t size);
  std::size_t give_body(char* out, std::size_t room);
  static int count_attempt(void* self, char* server_address, char* local_address, int server_port,
                           int local_port);
  static int rewind(void* self, curl_off_t offset, int origin);
  static int watch(void* self, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                   curl_off_t sent);
  Failure failure(CURLcode code) const;

  const Request request_;
  const Settings& settings_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> detail_{};
  bool trusts_folder_alone_ = false;

  bool was_sent_ = false;
  std::size_t part_ = 0;
  std::size_t offset_ = 0;
  Response response_;
  std::optional<BodyReceiver> body_;
  bool has_enough_ = false;
  std::exception_ptr exception_;
  curl_off_t moved_ = 0;
  Clock::time_point last_progress_ = Clock::now();
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(),
                                                                    curl_easy_cleanup};
};

}  // namespace omnizarr::remote
