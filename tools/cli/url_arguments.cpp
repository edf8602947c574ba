#include "tools/cli/url_arguments.hpp"

#include "core/error.hpp"

namespace omnizarr::cli {
namespace {

unsigned number_from(std::uint64_t least, std::uint64_t number, std::string_view option) {
  constexpr std::uint64_t most = 1000000;
  if (number < least || number > most)
    fail(Errc::invalid_argument, "{}: found {}, expected {} to {}", option, number, least, most);
  return static_cast<unsigned>(number);
}

}  // namespace

void UrlArguments::declare(Command& command) {
  command
      .argument("--s3-endpoint", options.endpoint, "The URL of an S3 service other than Amazon's")
      .argument("--s3-region", options.region, "The bucket's region")
      .argument("--s3-profile", options.profile,
                "A profile in the AWS credentials and config files")
      .flag("--s3-anonymous", anonymous, "Do not sign requests, even if there are keys")
      .argument("--s3-addressing", addressing, "Where the bucket's name goes: path or virtual")
      .suggests({"path", "virtual"})
      .flag("--s3-single-writer", single_writer,
            "No other process writes there, so do without conditional writes")
      .flag("--forbidden-as-absent", forbidden_as_absent, "Take the status 403 to mean absent")
      .argument("--ca-file", options.ca_file, "Trust these certificate authorities alone")
      .argument("--http-requests", requests, "The most requests in flight (64)")
      .argument("--http-retries", retries, "How often a failed request is repeated (8)")
      .argument("--http-timeout", timeout, "The seconds that a server may be silent (30)");
}

RemoteOptions UrlArguments::parse() const {
  RemoteOptions all = options;
  if (anonymous) all.anonymous = true;
  if (forbidden_as_absent) all.forbidden_as_absent = true;
  if (single_writer) all.single_writer = true;
  if (!addressing.empty()) {
    if (addressing != "path" && addressing != "virtual") {
      fail(Errc::invalid_argument, "--s3-addressing: found \"{}\", expected path or virtual",
           addressing);
    }
    all.path_style = addressing == "path";
  }
  if (requests) all.requests = number_from(1, *requests, "--http-requests");
  if (retries) all.retries = number_from(0, *retries, "--http-retries");
  if (timeout) all.timeout = std::chrono::seconds(number_from(1, *timeout, "--http-timeout"));
  return all;
}

}  // namespace omnizarr::cli
