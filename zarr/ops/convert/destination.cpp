#include "zarr/ops/convert/destination.hpp"

#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/open/locate.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {

Scheduler scheduler_for(const Store& store, const Context& context) {
  return Access::of(context).scheduler.widened(store.concurrent_requests());
}

void put_metadata(const Location& location, Format format, bool is_array, const NodeDesign& design,
                  bool durable) {
  if (!design.attributes.empty())
    put_document(location, v2_attributes_name, design.attributes, {.durable = durable});
  put_document(location, document_name(format, is_array), design.document, {.durable = durable});
}

OutputDocuments OutputDocuments::of(const Tree& tree, const std::vector<NodeDesign>& designs,
                                    Format format) {
  const Location root = locate(memory_store(), "");
  // Members come first, so that a group finds them when it is consolidated.
  for (std::size_t number = tree.size(); number-- > 0;) {
    const Location location = root.child(tree[number].path);
    put_metadata(location, format, tree[number].array.has_value(), designs[number], false);
    if (designs[number].consolidated) consolidate(location, format, false);
  }
  OutputDocuments documents{tree.front().array.has_value(), "", ""};
  walk_keys(*root.store, "", [&](const std::string& key, std::uint64_t /*size*/) {
    std::string text(root.store->get(key).value_or(Bytes()).text());
    if (key == document_name(format, documents.is_array)) {
      documents.document = std::move(text);
    } else if (key == v2_attributes_name) {
      documents.attributes = std::move(text);
    } else {
      documents.others.emplace_back(key, std::move(text));
    }
    return true;
  });
  return documents;
}

std::optional<Format> format_of_parent(const std::string& path, const Context& context) {
  try {
    const Location location = locate(path, Mode::read, context);
    for (const Format format : {Format::v3, Format::v2}) {
      for (const Location& ancestor : ancestors_in_hierarchy(location, format)) {
        if (has_document(ancestor, "zarr.json")) return Format::v3;
        if (has_document(ancestor, ".zgroup")) return Format::v2;
      }
    }
  } catch (const Error& error) {
    if (error.code() != Errc::not_found) throw;
  }
  return std::nullopt;
}

std::unique_ptr<Destination> Destination::at(const std::string& path, Format format,
                                             const ConvertOptions& options, bool will_publish) {
  if (const std::optional<std::string> root = local_root(path))
    return staged_destination(path, *root, format, options, will_publish);
  return direct_destination(locate(path, Mode::read_write, options.context), format, options);
}

}  // namespace omnizarr
