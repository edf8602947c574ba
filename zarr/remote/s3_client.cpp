#include "zarr/remote/s3_client.hpp"

#include "core/error.hpp"
#include "core/os/fork_guard.hpp"
#include "core/text.hpp"
#include "zarr/remote/s3_error.hpp"

namespace omnizarr::remote {
namespace {

bool is_transient_on_s3(std::string_view method, const Response& response) {
  if (has_transient_status(response)) return true;
  if (response.is_success() ? method == "GET" : response.status != 400 && response.status != 409) {
    return false;
  }
  // A copy or the end of an upload is answered with 200 at once, and may fail afterwards.
  const std::string code = S3Error::of(response).code;
  return code == "InternalError" || code == "SlowDown" || code == "ServiceUnavailable" ||
         code == "RequestTimeout" || code == "IncompleteBody" || code == "OperationAborted" ||
         (code == "ConditionalRequestConflict" && method != "POST");
}

/// If the response says that the request went to the wrong region, returns the right one. Otherwise
/// it returns "".
std::string region_named_by(const Response& response) {
  if (response.status != 301 && response.status != 307 && response.status != 400) return "";
  std::string region(response.header("x-amz-bucket-region"));
  if (region.empty()) region = S3Error::of(response).region;
  return is_region_name(region) ? region : "";
}

std::string without_credentials(std::string text, const Credentials& keys) {
  for (const std::string& secret :
       {keys.session_token, keys.secret_access_key, keys.access_key_id}) {
    if (secret.empty()) continue;
    constexpr std::string_view mask = "***";
    for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos; at += mask.size())
      text.replace(at, secret.size(), mask);
  }
  return text;
}

}  // namespace

S3Client::S3Client(std::string bucket, const RemoteOptions& options, Settings settings)
    : bucket_(std::move(bucket)),
      config_(AwsConfig::from(options)),
      settings_(std::move(settings)),
      region_(config_.region) {
  if (!config_.ca_file.empty()) settings_.ca_file = config_.ca_file;
}

std::string S3Client::address() const {
  const BucketAddress bucket = address_of(bucket_, config_.region, config_);
  return bucket.host + bucket.path;
}

Response S3Client::send(const std::string& object, const Query& query,
                        const Request& request) const {
  return wait_for<Response>([&](const Caller& caller, Completion<Response> done) {
    send(object, query, request, caller, std::move(done));
  });
}

void S3Client::send(const std::string& object, const Query& query, const Request& request,
                    const Caller& caller, Completion<Response> done) const {
  const std::string region = [&] {
    const ForkSafeLock lock(mutex_);
    return region_;
  }();
  auto follow = [self = shared_from_this(), region, object, query, request, caller](
                    Response response, const Completion<Response>& finish) {
    const std::string other = region_named_by(response);
    if (other.empty() || other == region) return finish(std::move(response), nullptr);
    {
      const ForkSafeLock lock(self->mutex_);
      self->region_ = other;
    }
    send_with_retries(self->exchange_in(other, object, query, request, caller.stop), caller,
                      finish);
  };
  send_with_retries(exchange_in(region, object, query, request, caller.stop), caller,
                    then<Response>(std::move(done), std::move(follow)));
}

Exchange S3Client::exchange_in(const std::string& region, const std::string& object,
                               const Query& query, const Request& request,
                               const StopState& stop) const {
  const BucketAddress address = address_of(bucket_, region, config_);
  const std::string path = object.empty() && !address.path.empty()
                               ? address.path
                               : address.path + "/" + percent_encoded(object, "/");
  const std::string parameters = query_text(query);
  const bool is_signed = !config_.credentials.access_key_id.empty();
  const std::string digest = is_signed ? sha256_of(request.body, stop) : "";
  auto make = [=, self = shared_from_this()] {
    Request attempt = request;
    attempt.url = fmt::format("{}://{}{}{}{}", address.scheme, address.host, path,
                              parameters.empty() ? "" : "?", parameters);
    attempt.headers["host"] = address.host;
    if (is_signed) {
      sign({self->config_.credentials, region, std::time(nullptr), request.method, path, parameters,
            digest},
           attempt.headers);
    }
    return attempt;
  };
  return {settings_, std::move(make), [method = request.method](const Response& response) {
            return is_transient_on_s3(method, response);
          }};
}

XmlElement S3Client::result(const Response& response, std::string_view name,
                            std::string_view action) const {
  std::optional<XmlElement> root = XmlElement::parse(response.body.text());
  if (!response.is_success() || (root && root->name == "Error")) refuse(response, action);
  if (!root || root->name != name) {
    fail(Errc::io, "cannot {}: the response is not S3's {}; is the endpoint right?", action, name);
  }
  return std::move(*root);
}

void S3Client::refuse(const Response& response, std::string_view action) const {
  constexpr std::size_t longest_message = 400;
  const S3Error error = S3Error::of(response);
  if (error.code == "NoSuchBucket") fail(Errc::io, "there is no bucket \"{}\"", bucket_);
  std::string cause = fmt::format("cannot {}: {}", action, status_text(response));
  if (!error.code.empty()) cause += ": " + error.code;
  if (!error.message.empty()) {
    cause +=
        ": " +
        printable(
            without_credentials(error.message, config_.credentials).substr(0, longest_message));
  }
  throw Error(Errc::io, cause + (response.status == 403 ? unsigned_note() : ""));
}

std::string S3Client::unsigned_note() const {
  return config_.why_unsigned.empty()
             ? ""
             : "; the request was not signed, since " + config_.why_unsigned;
}

}  // namespace omnizarr::remote
