#include "zarr/zip/ozx_layout.hpp"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <optional>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/text.hpp"

namespace omnizarr {
namespace {

/// Returns the string at `path` within a JSON text, if there is one of a sensible length.
std::optional<std::string> short_string_at(std::string_view text, std::string_view path) {
  constexpr std::size_t longest = 64;
  try {
    JsonCursor value = JsonCursor::parse(text);
    for (const std::string_view name : split(path, '/')) value = value[name];
    if (value.is_string() && value.string().size() <= longest) return value.string();
  } catch (const Error& error) {
    if (error.code() == Errc::cancelled) throw;
  }
  return std::nullopt;
}

bool is_ozx_comment(std::string_view comment) {
  return comment.starts_with('{') && short_string_at(comment, "ome/version").has_value();
}

}  // namespace

bool wants_ozx_layout(std::string_view path, const ZipContent& content) {
  return ends_with_any_case(path, ".ozx") || is_ozx_comment(content.comment);
}

void put_in_ozx_order(std::vector<ZipContent::Entries::value_type*>& entries) {
  const auto rank_of = [](const ZipContent::Entries::value_type* entry) {
    const std::string_view name = entry->first;
    return name.substr(name.rfind('/') + 1) == v3_document_name
               ? std::count(name.begin(), name.end(), '/')
               : std::numeric_limits<std::ptrdiff_t>::max();
  };
  std::stable_sort(entries.begin(), entries.end(),
                   [&](const auto* a, const auto* b) { return rank_of(a) < rank_of(b); });
}

std::string ozx_comment(const ZipContent& content) {
  if (!content.comment.empty() && !is_ozx_comment(content.comment)) return content.comment;
  const std::shared_ptr<Blob> root = content.open(v3_document_name);
  if (!root || root->size() > max_document_bytes) return "";
  const std::optional<std::string> version =
      short_string_at(root->read(0, root->size()).text(), "attributes/ome/version");
  if (!version) return "";
  return R"({"ome": {"version": )" + quote_json(*version) +
         R"(, "zipFile": {"centralDirectory": {"jsonFirst": true}}}})";
}

}  // namespace omnizarr
