#include "zarr/remote/s3_listing.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/remote/s3_error.hpp"

namespace omnizarr::remote {
namespace {

/// If the server has honoured the request for URL encoding, names are form-encoded, so "+" is a
/// space.
std::string listed_name(std::string text, bool is_encoded) {
  if (!is_encoded) return text;
  std::replace(text.begin(), text.end(), '+', ' ');
  return percent_decoded(text);
}

bool visit_page(const XmlElement& page, const std::string& prefix,
                FunctionRef<bool(const StoreEntry&)> visit) {
  const bool is_encoded = page.text_of("EncodingType") == "url";
  for (const XmlElement& item : page.children) {
    const bool is_prefix = item.name == "CommonPrefixes";
    if (!is_prefix && item.name != "Contents") continue;
    std::string name = listed_name(item.text_of(is_prefix ? "Prefix" : "Key"), is_encoded);
    const std::int64_t size = is_prefix ? 0 : parse_integer(item.text_of("Size")).value_or(-1);
    if (!name.starts_with(prefix) || size < 0)
      fail(Errc::io, "the listing has an entry that is outside the folder, or has no size");
    name.erase(0, prefix.size());
    if (is_prefix && name.ends_with('/')) name.pop_back();
    if (!visit({std::move(name), is_prefix, static_cast<std::uint64_t>(size)})) return false;
  }
  return true;
}

}  // namespace

void list_objects(const S3Client& client, const std::string& prefix, Depth depth,
                  FunctionRef<bool(const StoreEntry&)> visit) {
  // XML cannot hold every character that a name can.
  Query query{{"list-type", "2"}, {"prefix", prefix}, {"encoding-type", "url"}};
  if (depth == Depth::one_level) query["delimiter"] = "/";
  for (;;) {
    const Response response = client.send("", query, {});
    const XmlElement page = client.result(
        response, "ListBucketResult",
        is_access_denied(response) ? "list it without the permission s3:ListBucket" : "list it");
    if (!visit_page(page, prefix, visit) || page.text_of("IsTruncated") != "true") return;
    std::string token = page.text_of("NextContinuationToken");
    if (token.empty() || token == query["continuation-token"])
      fail(Errc::io, "the listing is cut short, and the server does not say where it goes on");
    query["continuation-token"] = std::move(token);
  }
}

bool may_list(const S3Client& client, const std::string& prefix) {
  return !is_access_denied(client.send(
      "", {{"list-type", "2"}, {"prefix", prefix}, {"delimiter", "/"}, {"max-keys", "1"}}, {}));
}

}  // namespace omnizarr::remote
