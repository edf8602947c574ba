#include "zarr/remote/s3_object.hpp"

#include <algorithm>
#include <utility>

#include "core/blocking_tasks.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/remote/remote_blob.hpp"
#include "zarr/remote/s3_error.hpp"

namespace omnizarr::remote {
namespace {

bool is_no_such_key(const Response& response) {
  return response.status == 404 && S3Error::of(response).code != "NoSuchBucket";
}

bool holds_value(const Blob& blob, std::span<const Bytes> parts) {
  if (blob.size() != total_size(parts)) return false;
  const Bytes stored = blob.read(0, blob.size());
  std::size_t offset = 0;
  return std::all_of(parts.begin(), parts.end(), [&](const Bytes& part) {
    return stored.slice(std::exchange(offset, offset + part.size()), part.size()).text() ==
           part.text();
  });
}

/// An empty header would be left out, and the condition with it.
Headers if_match(EtagForm form, const std::string& version) {
  std::string etag = spelled_as(form, version);
  if (version.empty() || etag.empty() || etag.find(' ') != std::string::npos ||
      printable(etag) != etag) {
    fail(Errc::io, "it cannot be changed safely, since the server gave no ETag for it");
  }
  return {{"if-match", std::move(etag)}};
}

[[noreturn]] void refuse_unsafe_write(const PutOptions& options) {
  fail(Errc::io,
       "the service does not enforce conditional writes ({}), so concurrent writers could lose "
       "each other's changes; if no other process writes there, use --s3-single-writer "
       "(RemoteOptions::single_writer, or OMNIZARR_S3_SINGLE_WRITER=1)",
       options.if_absent ? "If-None-Match" : "If-Match");
}

class S3Resource final : public Resource {
 public:
  S3Resource(std::shared_ptr<const S3Client> client, std::string name)
      : client_(std::move(client)), name_(std::move(name)) {}

  void get(Request request, const Caller& caller, Completion<Response> done) const override {
    client_->send(name_, {}, request, caller, std::move(done));
  }

  bool means_absent(const Response& response) const override {
    return is_no_such_key(response) ||
           (client_->settings().forbidden_as_absent && is_access_denied(response));
  }

  [[noreturn]] void refuse(const Response& response) const override {
    if (is_access_denied(response)) fail_forbidden(client_->unsigned_note());
    client_->refuse(response, "read it");
  }

  bool may_transform() const override { return false; }

 private:
  std::shared_ptr<const S3Client> client_;
  std::string name_;
};

}  // namespace

S3Object::S3Object(std::shared_ptr<const S3Client> client, std::string name)
    : client_(std::move(client)),
      name_(std::move(name)),
      shown_("s3://" + client_->bucket() + "/" + name_) {}

std::shared_ptr<Blob> S3Object::open(const FirstRead& first) const {
  return wait_for<std::shared_ptr<Blob>>([&](const Caller& caller, Store::OpenCallback done) {
    open(first, caller, std::move(done));
  });
}

void S3Object::open(const FirstRead& first, const Caller& caller, Store::OpenCallback done) const {
  open_resource(std::make_shared<S3Resource>(client_, name_), shown_, first,
                client_->lacks().suffix_ranges, caller, std::move(done));
}

bool S3Object::put(std::span<const Bytes> parts, const PutOptions& options,
                   const Scheduler& scheduler) const {
  if (options.if_version && options.if_absent) return false;
  return with_key(shown_, [&] {
    std::optional<BucketConditions::ObjectLock> lock;
    if (options.if_version || options.if_absent) {
      if (!client_->settings().single_writer) return put_conditionally(parts, options, scheduler);
      lock.emplace(BucketConditions::of(*client_), name_);
      if (!satisfies(options)) return false;
    }
    return upload(*client_, name_, parts, {}, scheduler) == Outcome::done;
  });
}

bool S3Object::start_put(std::span<const Bytes> parts, const PutOptions& options,
                         const std::stop_token& stop, const Store::PutCallback& done) const {
  const bool is_conditional = options.if_version || options.if_absent;
  if (part_size_for(total_size(parts)) != 0 || (options.if_version && options.if_absent) ||
      (is_conditional && client_->settings().single_writer)) {
    return false;
  }
  with_key(shown_, [&] {
    const StopScope probing(stop);
    const Headers conditions = is_conditional ? conditions_for(Operation::put, options) : Headers();
    if (is_conditional && conditions.empty()) refuse_unsafe_write(options);
    const auto settle = [self = *this, parts, options, conditions, stop](Outcome first) {
      const StopScope settling(stop);
      bool is_first = true;
      return self.settle_put(parts, options, [&] {
        return std::exchange(is_first, false)
                   ? first
                   : upload_whole(*self.client_, self.name_, parts, conditions);
      });
    };
    const auto judge = [settle, is_edit = options.if_version.has_value()](
                           Outcome first, const Completion<bool>& finish) {
      if (first == Outcome::done || (first == Outcome::refused && !is_edit))
        return finish(first == Outcome::done, nullptr);
      // Further requests are rare enough to get a thread.
      submit_blocking(Blocking::store_call, [settle, first, finish] {
        bool is_stored = false;
        std::exception_ptr error;
        try {
          is_stored = settle(first);
        } catch (...) {
          error = std::current_exception();
        }
        finish(is_stored, std::move(error));
      });
    };
    start_upload_whole(client_, name_, parts, conditions, stop,
                       then<Outcome>(placing_at(shown_, done), judge));
  });
  return true;
}

Headers S3Object::conditions_for(Operation operation, const PutOptions& options) const {
  const ConditionSupport enforced = support(operation);
  if (options.if_absent && enforced.if_none_match) return {{"if-none-match", "*"}};
  if (options.if_version && enforced.if_match)
    return if_match(*enforced.if_match, *options.if_version);
  return {};
}

bool S3Object::put_conditionally(std::span<const Bytes> parts, const PutOptions& options,
                                 const Scheduler& scheduler) const {
  const std::uint64_t size = total_size(parts);
  Headers conditions =
      part_size_for(size) != 0 ? conditions_for(Operation::multipart_put, options) : Headers();
  // Where only a single request enforces the condition, even a large value goes in one.
  const bool in_parts = !conditions.empty();
  if (!in_parts && size <= largest_single_request)
    conditions = conditions_for(Operation::put, options);
  if (conditions.empty()) refuse_unsafe_write(options);

  return settle_put(parts, options, [&] {
    return in_parts ? upload(*client_, name_, parts, conditions, scheduler)
                    : upload_whole(*client_, name_, parts, conditions);
  });
}

bool S3Object::settle_put(std::span<const Bytes> parts, const PutOptions& options,
                          FunctionRef<Outcome()> request) const {
  const Outcome outcome = until_settled(options, request);
  if (outcome != Outcome::in_doubt) return outcome == Outcome::done;
  const std::shared_ptr<Blob> stored = open({});
  return stored && holds_value(*stored, parts);
}

bool S3Object::erase(const PutOptions& options) const {
  return with_key(shown_, [&] {
    if (!options.if_version && !options.if_absent) return send_delete({}) == Outcome::done;
    const bool is_alone = client_->settings().single_writer;
    std::optional<BucketConditions::ObjectLock> lock;
    if (is_alone) lock.emplace(BucketConditions::of(*client_), name_);
    if (!satisfies(options)) return false;
    if (!options.if_version) return true;
    const auto form = is_alone ? std::nullopt : support(Operation::erase).if_match;
    const Headers conditions = form ? if_match(*form, *options.if_version) : Headers();
    return until_settled(options, [&] { return send_delete(conditions); }) == Outcome::done;
  });
}

bool S3Object::erases_atomically() const {
  return client_->settings().single_writer || support(Operation::erase).if_match.has_value();
}

bool S3Object::can_edit() const {
  return client_->settings().single_writer || support(Operation::put).if_match.has_value();
}

void S3Object::copy_from(const S3Object& source, std::uint64_t size,
                         const Scheduler& scheduler) const {
  with_key(shown_, [&] {
    try {
      if (!client_->lacks().copies)
        return copy_object(*client_, source.name_, name_, size, scheduler);
    } catch (const Error& error) {
      if (error.code() != Errc::io) throw;
      client_->lacks().copies = true;
    }
    const std::shared_ptr<Blob> value = source.open({FirstRead::Part::head, 1});
    if (!value) fail(Errc::io, "cannot copy it into place: {} is gone", source.shown_);
    upload_from(*client_, name_, *value, scheduler);
  });
}

ConditionSupport S3Object::support(Operation operation) const {
  return BucketConditions::of(*client_).support(*client_, operation, name_);
}

bool S3Object::satisfies(const PutOptions& options) const {
  const std::shared_ptr<Blob> stored = open({FirstRead::Part::head, 1});
  if (!stored) return !options.if_version;
  return !options.if_absent && stored->version() == options.if_version;
}

Outcome S3Object::until_settled(const PutOptions& options, FunctionRef<Outcome()> request) const {
  // An ETag is usually a digest, so it returns if other writers change the value and change it
  // back. That does not happen several times in a row.
  constexpr int most_attempts = 4;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    const Outcome outcome = request();
    if (outcome != Outcome::refused || !options.if_version || !satisfies(options)) return outcome;
  }
  fail(Errc::io,
       "the service answers 412 (precondition failed) to If-Match although the ETag {} is "
       "unchanged; if no other process writes there, --s3-single-writer "
       "(RemoteOptions::single_writer) does without the condition",
       *options.if_version);
}

Outcome S3Object::send_delete(const Headers& conditions) const {
  const Response response = client_->send(name_, {}, {.method = "DELETE", .headers = conditions});
  if (response.is_success()) return Outcome::done;
  if (is_no_such_key(response))
    return conditions.empty() || response.attempts > 1 ? Outcome::done : Outcome::refused;
  if (response.status != 412 || conditions.empty()) client_->refuse(response, "erase it");
  return Outcome::refused;
}

}  // namespace omnizarr::remote
