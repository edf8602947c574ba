// v2: {"metadata": {"a/.zarray": {...}, ...}, "zarr_consolidated_format": 1}
// v3: {..., "consolidated_metadata": {"kind": "inline", "metadata": {"a": {...}, ...}}}
#include "zarr/metadata/copy_list.hpp"

#include <algorithm>
#include <tuple>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/json_text.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/location.hpp"

namespace omnizarr {
namespace {

bool comes_first(const CopyList::Copy& a, const CopyList::Copy& b) {
  return std::tie(a.depth, a.name) < std::tie(b.depth, b.name);
}

/// Says what is wrong with a holder that has no usable list. Returns if nothing is.
void explain_holder(std::string_view holder, Format format, const std::string& shown) {
  const JsonCursor root = JsonCursor::parse(holder, shown);
  const JsonCursor object = format == Format::v2 ? root : root[v3_consolidated_member];
  if (format == Format::v2) {
    object["zarr_consolidated_format"].integer(1, 1);
  } else if (!object.is_object() || !object["kind"].is("inline")) {
    return;
  }
  const JsonCursor copies = object["metadata"];
  if (!copies.is_object()) copies.expected("an object");
  for (const std::string& name : copies.names())
    copies[name].placing_errors([&] { return normalized_path(name); });
}

}  // namespace

std::optional<CopyList> CopyList::find(std::string_view holder, Format format,
                                       const std::string& shown) {
  if (format == Format::v3 && holder.find(v3_consolidated_member) == std::string_view::npos)
    return std::nullopt;
  CopyList list(holder, format);
  try {
    if (list.scan()) return list;
  } catch (const Error&) {
    // The error of a full parse names the place.
  }
  explain_holder(holder, format, shown);
  return std::nullopt;
}

std::string CopyList::emptied(std::string_view holder, Format format) {
  if (format == Format::v2)
    return ObjectText().add("metadata", "{}").add("zarr_consolidated_format", "1").text() + "\n";
  const std::string member = ObjectText()
                                 .add("kind", R"("inline")")
                                 .add("must_understand", "false")
                                 .add("metadata", "{}")
                                 .text(1);
  return ObjectText(holder).set(v3_consolidated_member, member).text() + "\n";
}

bool CopyList::scan() {
  MemberScanner scanner(holder_);
  if (!scanner.enter_object()) return false;
  bool is_found = format_ == Format::v2 && scan_header(scanner);
  while (const auto name = format_ == Format::v2 ? std::nullopt : scanner.next_name()) {
    const bool is_member = unquote_json(*name) == v3_consolidated_member;
    if (is_member && scanner.enter_object()) {
      is_found = scan_header(scanner);
    } else {
      is_found = is_found && !is_member;
      scanner.skip_value();
    }
  }
  return is_found && !scanner.has_failed();
}

bool CopyList::scan_header(MemberScanner& scanner) {
  const bool is_v2 = format_ == Format::v2;
  bool is_known_kind = false;
  bool has_copies = false;
  while (const auto quoted = scanner.next_name()) {
    const std::string name = unquote_json(*quoted);
    if (name == "metadata") has_copies = scanner.enter_object();
    if (name == "metadata" && has_copies) {
      scan_copies(scanner);
    } else if (name == (is_v2 ? "zarr_consolidated_format" : "kind")) {
      const JsonCursor kind = JsonCursor::parse(scanner.skip_value());
      is_known_kind = is_v2 ? kind.integer(1, 1) == 1 : kind.is("inline");
    } else {
      scanner.skip_value();
    }
  }
  return is_known_kind && has_copies;
}

void CopyList::scan_copies(MemberScanner& scanner) {
  copies_.clear();
  start_ = scanner.position() - 1;
  while (const auto quoted = scanner.next_name()) {
    const std::string_view document = scanner.skip_value();
    std::string_view name = quoted->substr(1, quoted->size() - 2);
    if (name.find('\\') != std::string_view::npos || !is_key(name))
      name = keep(normalized_path(unquote_json(*quoted)));
    if (name.empty()) continue;
    copies_.push_back(
        {name, document, {quoted->begin(), document.end()}, std::ranges::count(name, '/')});
  }
  end_ = scanner.position();
}

std::string_view CopyList::node_of(const Copy& copy) const {
  if (format_ == Format::v3) return copy.name;
  return copy.name.substr(0, copy.depth == 0 ? 0 : copy.name.rfind('/'));
}

bool CopyList::is_of_group(const Copy& copy) const {
  if (format_ == Format::v2) return copy.name.ends_with(v2_group_name);
  MemberScanner scanner(copy.document);
  if (!scanner.enter_object()) return false;
  while (const auto name = scanner.next_name()) {
    const std::string_view value = scanner.skip_value();
    if (*name == R"("node_type")") return value == R"("group")";
  }
  return false;
}

void CopyList::remove_if(FunctionRef<bool(const Copy&)> is_unwanted) {
  std::erase_if(copies_, is_unwanted);
}

void CopyList::add(std::string_view key, std::string_view document) {
  if (format_ == Format::v3) {
    const std::size_t slash = key.rfind('/');
    if (slash == std::string_view::npos) return;  // It is the holder itself.
    key = key.substr(0, slash);
  }
  const std::string ascii = escape_non_ascii(document);
  const std::string_view member = keep(quote_json(key) + ": " + ascii);
  copies_.push_back({keep(std::string(key)), member.substr(member.size() - ascii.size()), member,
                     std::ranges::count(key, '/')});
}

std::string CopyList::holder_text() {
  const auto unsorted = std::is_sorted_until(copies_.begin(), copies_.end(), comes_first);
  std::stable_sort(unsorted, copies_.end(), comes_first);
  std::inplace_merge(copies_.begin(), unsorted, copies_.end(), comes_first);

  const std::string_view line_start = format_ == Format::v2 ? "\n  " : "\n    ";
  std::size_t size = holder_.size() - (end_ - start_) + line_start.size() + 2;
  for (const Copy& copy : copies_) size += line_start.size() + copy.member.size() + 3;
  std::string text;
  text.reserve(size);
  text.append(holder_.substr(0, start_)).append("{");
  for (const Copy& copy : copies_) {
    if (&copy != copies_.data()) text += ',';
    text.append(line_start).append("  ").append(copy.member);
  }
  text.append(copies_.empty() ? "" : line_start).append("}").append(holder_.substr(end_));
  return text;
}

}  // namespace omnizarr
