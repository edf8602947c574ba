#include "zarr/metadata/zarr_node.hpp"

#include <deque>
#include <exception>
#include <mutex>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json_outline.hpp"
#include "core/os/fork_guard.hpp"
#include "core/text.hpp"
#include "zarr/metadata/authoring.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/plain_text_fill.hpp"
#include "zarr/metadata/v2.hpp"
#include "zarr/metadata/v3.hpp"
#include "zarr/store/entry_roles.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {
namespace {

/// Where a node's documents and those of its members come from.
struct Origin {
  bool use_consolidated = false;
  /// The consolidated metadata that the node was found in, or null if it came from the store.
  std::shared_ptr<const Consolidated> consolidated{};
  bool implicit = false;
};

/// The copy in consolidated metadata, if the node came from there.
std::optional<Bytes> fetch(const Location& location, std::string_view name, const Origin& origin) {
  return origin.consolidated ? origin.consolidated->find(location.key(name))
                             : read_document_bytes(location, name);
}

JsonOutline outline_of(Bytes document, Format format, const Origin& origin = {}) {
  const JsonOutline::Rule keep_all = [](std::string_view, int) {
    return JsonOutline::Part::everything;
  };
  const JsonOutline::Rule rule = format == Format::v3 ? outline_v3_document : keep_all;
  if (!origin.consolidated) return {std::move(document), rule};
  return {std::move(document), rule, origin.consolidated->large_values()};
}

/// If `forbidden` is not null, it takes the first refusal of a server, and the search goes on.
NodePtr find_in(const Location& location, Format format, const Origin& origin,
                std::exception_ptr* forbidden = nullptr);

class ZarrNode final : public Node {
 public:
  ZarrNode(const Location& location, Format format, bool is_array, JsonOutline document,
           Origin origin)
      : Node(location, format, is_array),
        document_(std::move(document)),
        origin_(std::move(origin)) {}

  std::string document() const override { return std::string(document_.document().text()); }

  std::string attributes_text(QuirkLog& quirks) const override {
    if (format() == Format::v3) {
      const std::string text =
          ObjectText(document_.document().text()).get("attributes").value_or("null");
      return text == "null" ? "{}" : text;
    }
    const auto stored = fetch(location(), v2_attributes_name, origin_);
    if (!stored) return "{}";
    const JsonCursor attributes =
        JsonOutline(*stored, outline_nothing).parse(location().show(v2_attributes_name), &quirks);
    if (attributes.is_null()) {
      attributes.tolerate(QuirkId::null_member, "the attributes are null");
      return "{}";
    }
    if (!attributes.is_object()) attributes.expected("an object");
    return std::string(trim(stored->text().substr(stored->text().find('{'))));
  }

  ArrayMetadata array_metadata(const CodecEnvironment& environment,
                               QuirkLog& quirks) const override {
    const JsonCursor parsed = parse(quirks);
    if (format() != Format::v2) return parse_v3_array(parsed, document_.text(), environment);
    const std::optional<std::string> text = plain_text_fill(parsed, *this);
    if (!text) return parse_v2_array(parsed, document_.text(), environment);
    parsed["fill_value"].tolerate(QuirkId::fill_plain_text,
                                  parsed["fill_value"].shown() + " is not meant as Base64");
    const std::string proper =
        ObjectText(document_.text()).set("fill_value", quote_json(encode_base64(*text))).line();
    return parse_v2_array(parsed.replaced_by(proper), proper, environment);
  }

  void check_group(QuirkLog& quirks) const override {
    if (origin_.implicit) {
      quirks.note(QuirkId::implicit_group, "the folder has no group metadata", location().shown);
    }
    (format() == Format::v2 ? check_v2_group : check_v3_group)(parse(quirks));
  }

  std::vector<std::string> child_names(QuirkLog& quirks) const override {
    if (const auto consolidated = members()) return consolidated->folders_in(location().prefix);
    return member_folders(location(), quirks, is_document_name);
  }

  NodePtr child(const std::string& path) const override {
    const Location place = location().child(path);
    // A link may lead into another hierarchy, whose writers know nothing of this group's copies.
    if (auto consolidated = members(); consolidated && !passes_link(location(), path)) {
      if (NodePtr node = find_in(place, format(), {true, std::move(consolidated)})) return node;
    }
    NodePtr node = find_zarr_node(place, format(), origin_.use_consolidated);
    return node ? node : find_implicit_group(place, origin_.use_consolidated);
  }

  bool has_member_copies() const { return members() != nullptr; }

 private:
  JsonCursor parse(QuirkLog& quirks) const {
    return document_.parse(location().show(document_name(format(), is_array())), &quirks);
  }

  std::shared_ptr<const Consolidated> members() const {
    if (origin_.consolidated || !origin_.use_consolidated) return origin_.consolidated;
    if (const ForkSafeLock lock(mutex_); own_members_) return *own_members_;
    auto loaded = Consolidated::of_group(location(), format(), document_);
    const ForkSafeLock lock(mutex_);
    if (!own_members_) own_members_ = std::move(loaded);
    return *own_members_;
  }

  JsonOutline document_;
  Origin origin_;
  mutable std::mutex mutex_;
  mutable std::optional<std::shared_ptr<const Consolidated>> own_members_;
};

NodePtr node_of_document(const Location& location, Format format, bool is_array, Bytes text,
                         const Origin& origin) {
  JsonOutline document = outline_of(std::move(text), format, origin);
  if (format == Format::v3) is_array = is_v3_array(document.parse(location.show(v3_document_name)));
  return std::make_shared<ZarrNode>(location, format, is_array, std::move(document), origin);
}

NodePtr find_in(const Location& location, Format format, const Origin& origin,
                std::exception_ptr* forbidden) {
  for (bool is_array : {true, false}) {
    const std::string_view name = document_name(format, is_array);
    std::optional<Bytes> text;
    try {
      text = fetch(location, name, origin);
    } catch (const Error& error) {
      if (forbidden == nullptr || error.detail() != ErrorDetail::access_denied) throw;
      if (!*forbidden) *forbidden = std::current_exception();
    }
    if (text) return node_of_document(location, format, is_array, std::move(*text), origin);
    if (format == Format::v3) break;
  }
  return nullptr;
}

/// The format of the nearest node below `location`. The search is bounded, since the folder may be
/// anything at all, such as an array that has lost its metadata.
std::optional<Format> format_below(const Location& location) {
  constexpr int most_entries = 20000;
  int entries = 0;
  std::optional<Format> format;
  for (std::deque<std::string> folders{location.prefix};
       !folders.empty() && !format && entries < most_entries; folders.pop_front()) {
    location.store->list(folders.front(), [&](const StoreEntry& entry) {
      if (!entry.is_prefix && is_node_document_name(entry.name))
        format = entry.name == v3_document_name ? Format::v3 : Format::v2;
      if (entry.is_prefix && !is_never_member(entry.name))
        folders.push_back(folders.front() + entry.name + "/");
      return !format && ++entries < most_entries;
    });
  }
  return format;
}

}  // namespace

std::vector<std::string> member_folders(const Location& group, QuirkLog& quirks,
                                        bool (*is_metadata)(std::string_view name)) {
  std::vector<std::string> names;
  group.store->list(group.prefix, [&](const StoreEntry& entry) {
    if (is_temporary_name(entry.name) || (is_metadata(entry.name) && !entry.is_prefix)) return true;
    if (entry.is_prefix && entry.name != "__MACOSX" && !is_metadata(entry.name)) {
      names.push_back(entry.name);
    } else if (const EntryRole role = role_of(group, entry);
               role != EntryRole::sidecar && role != EntryRole::history) {
      quirks.note(QuirkId::stray_file, "it is not part of the hierarchy", group.show(entry.name));
    }
    return true;
  });
  return names;
}

NodePtr find_zarr_node(const Location& location, Format preferred, bool consolidated) {
  const Origin origin{.use_consolidated = consolidated};
  // A server that hides what is absent forbids the documents that a node does not have.
  std::exception_ptr forbidden;
  const Format other = preferred == Format::v2 ? Format::v3 : Format::v2;
  for (const Format format : {preferred, other}) {
    if (NodePtr node = find_in(location, format, origin, &forbidden)) return node;
  }
  if (forbidden) std::rethrow_exception(forbidden);
  return nullptr;
}

NodePtr find_copied_node(const Location& location, Format format,
                         const std::shared_ptr<const Consolidated>& copies) {
  return find_in(location, format, {true, copies});
}

bool reads_member_documents(const Node& group) {
  const auto* const node = dynamic_cast<const ZarrNode*>(&group);
  return node != nullptr && !node->has_member_copies();
}

bool is_array_document(const Location& location, Format format, bool is_array, Bytes document) {
  return node_of_document(location, format, is_array, std::move(document), {})->is_array();
}

NodePtr find_implicit_group(const Location& location, bool consolidated) {
  const auto format = location.store->traits().listable ? format_below(location) : std::nullopt;
  if (!format) return nullptr;
  return std::make_shared<ZarrNode>(location, *format, false,
                                    outline_of(Bytes(author_group(*format)), *format),
                                    Origin{.use_consolidated = consolidated, .implicit = true});
}

NodePtr make_zarr_node(const Location& location, Format format, bool is_array,
                       std::string document) {
  return std::make_shared<ZarrNode>(location, format, is_array,
                                    outline_of(Bytes(std::move(document)), format), Origin{});
}

std::string document_with_shape(const std::string& document, const ArrayMetadata& array,
                                const Dims& shape) {
  ObjectText edited(document);
  edited.set("shape", to_string(shape));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > array.grid.axes[axis].extent())
      edited.set("chunk_grid", v3_grid_text(array.grid, shape, true));
  }
  return edited.text();
}

}  // namespace omnizarr
