// Building an array or group in a staging area, through ordinary handles, and then publishing it.
#include "omnizarr/build.hpp"

#include <atomic>
#include <optional>

#include "core/error.hpp"
#include "zarr/handles/handles.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/hierarchy/new_node.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/open/locate.hpp"

namespace omnizarr {
namespace {

/// The store that the handles of an unpublished node use. Some stores stage a new node at its final
/// place, where its metadata would make it visible. So this store keeps the node's own documents in
/// memory, and passes every other key on.
class UnpublishedStore final : public ForwardingStore {
 public:
  UnpublishedStore(const Location& workplace, std::string_view document_name)
      : ForwardingStore(workplace.store),
        store_(*workplace.store),
        prefix_(workplace.prefix),
        shown_(workplace.shown),
        document_key_(workplace.key(document_name)),
        attributes_key_(workplace.key(v2_attributes_name)) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    return is_held(key) ? held_->open(key, first) : ForwardingStore::open(key, first);
  }
  bool put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options) override {
    return is_held(key) ? held_->put(key, parts, options)
                        : ForwardingStore::put(key, parts, options);
  }
  bool is_asynchronous() const override { return store_.is_asynchronous(); }
  bool start_open(std::string_view key, const FirstRead& first, const std::stop_token& stop,
                  const OpenCallback& done) const override {
    return !is_held(key) && store_.start_open(key, first, stop, done);
  }
  bool start_put(std::string_view key, std::span<const Bytes> parts, const PutOptions& options,
                 const std::stop_token& stop, const PutCallback& done) override {
    return !is_held(key) && store_.start_put(key, parts, options, stop, done);
  }
  bool erase(std::string_view key, const PutOptions& options) override {
    return is_held(key) ? held_->erase(key, options) : ForwardingStore::erase(key, options);
  }
  void list(std::string_view prefix, const Visitor& visit) const override {
    if (list_held(prefix, visit)) ForwardingStore::list(prefix, visit);
  }
  void list_all(std::string_view prefix, const Visitor& visit) const override {
    if (list_held(prefix, visit)) ForwardingStore::list_all(prefix, visit);
  }

  /// Makes every later call throw, since the staging area is about to be moved or erased.
  void close() { is_closed_ = true; }

 private:
  void require_open() const {
    if (!is_closed_) return;
    throw Error(Errc::invalid_argument,
                "this handle was valid only while its array or group was being built", shown_);
  }

  bool is_held(std::string_view key) const {
    require_open();
    return key == document_key_ || key == attributes_key_;
  }

  /// Returns whether the listing is to continue.
  bool list_held(std::string_view prefix, const Visitor& visit) const {
    require_open();
    bool continues = true;
    if (prefix == prefix_)
      held_->list(prefix, [&](const StoreEntry& entry) { return continues = visit(entry); });
    return continues;
  }

  Store& store_;
  const std::string prefix_;
  const std::string shown_;
  const std::string document_key_;
  const std::string attributes_key_;
  const std::shared_ptr<Store> held_ = memory_store();
  std::atomic<bool> is_closed_ = false;
};

/// Stages a node with the documents in `authored`, calls `populate` with it, and publishes it with
/// the documents that it has by then. Returns the published node.
NodePtr build_node(const Location& destination, const AuthoredArray& authored, bool is_array,
                   bool overwrite, bool durable, FunctionRef<void(const NodePtr&)> populate) {
  NewNode node(destination, authored.format, overwrite, durable);
  const std::string_view name = document_name(authored.format, is_array);
  const Location& workplace = node.workplace();
  const auto store = std::make_shared<UnpublishedStore>(workplace, name);
  const Location staged = staged_location(store, workplace.prefix, workplace.shown);
  store->set(staged.key(name), Bytes(authored.document));
  if (!authored.attributes.empty())
    store->set(staged.key(v2_attributes_name), Bytes(authored.attributes));
  try {
    populate(make_zarr_node(staged, authored.format, is_array, authored.document));
  } catch (...) {
    store->close();
    throw;
  }
  const std::string document = read_document(staged, name).value_or("");
  const std::string attributes = read_document(staged, v2_attributes_name).value_or("");
  store->close();
  node.publish(is_array, document, attributes);
  return make_zarr_node(destination, authored.format, is_array, document);
}

/// Where a node is to be built, and what it takes from its surroundings.
struct BuildSite {
  Location location;
  Format default_format;
  OpenOptions opening;
};

BuildSite site_at(const Location& location, bool durable, const Context& context) {
  return {location,
          inherited_format(location),
          {.mode = Mode::read_write, .durable = durable, .context = context}};
}

BuildSite site_in(const Group& parent, const std::string& name, bool durable) {
  const Access::GroupImpl& handle = Access::of(parent);
  const NodePtr node = handle.node();
  handle.require_writable(*node);
  BuildSite site{member_location(*node, name), node->format(), handle.options};
  site.opening.durable |= durable;
  return site;
}

Array build_array_at(const BuildSite& site, const ArrayOptions& options,
                     const std::function<void(const Array&)>& populate) {
  const OpenOptions& opening = site.opening;
  const AuthoredArray authored = with_key(site.location.shown, [&] {
    return author_array(options, site.default_format, Access::of(opening.context).options);
  });
  const NodePtr published = build_node(
      site.location, authored, true, options.overwrite, opening.durable,
      [&](const NodePtr& node) { populate(array_handle(node, opening, ArrayOrigin::staged)); });
  return array_handle(published, opening, ArrayOrigin::created);
}

Group build_group_at(const BuildSite& site, const GroupOptions& options,
                     const std::function<void(const Group&)>& populate) {
  const Format format = options.format.value_or(site.default_format);
  const NodePtr published = build_node(
      site.location, {format, author_group(format)}, false, options.overwrite, site.opening.durable,
      [&](const NodePtr& node) { populate(group_handle(node, site.opening)); });
  return group_handle(published, site.opening);
}

}  // namespace

Array build_array(const std::string& path, const ArrayOptions& options,
                  const std::function<void(const Array&)>& populate) {
  const Location location = locate(path, Mode::read_write, options.context);
  return build_array_at(site_at(location, options.durable, options.context), options, populate);
}

Array build_array(std::shared_ptr<Store> store, const std::string& path,
                  const ArrayOptions& options, const std::function<void(const Array&)>& populate) {
  const Location location = locate(std::move(store), path);
  return build_array_at(site_at(location, options.durable, options.context), options, populate);
}

Array build_array(const Group& parent, const std::string& name, const ArrayOptions& options,
                  const std::function<void(const Array&)>& populate) {
  return build_array_at(site_in(parent, name, options.durable), options, populate);
}

Group build_group(const std::string& path, const GroupOptions& options,
                  const std::function<void(const Group&)>& populate) {
  const Location location = locate(path, Mode::read_write, options.context);
  return build_group_at(site_at(location, options.durable, options.context), options, populate);
}

Group build_group(std::shared_ptr<Store> store, const std::string& path,
                  const GroupOptions& options, const std::function<void(const Group&)>& populate) {
  const Location location = locate(std::move(store), path);
  return build_group_at(site_at(location, options.durable, options.context), options, populate);
}

Group build_group(const Group& parent, const std::string& name, const GroupOptions& options,
                  const std::function<void(const Group&)>& populate) {
  return build_group_at(site_in(parent, name, options.durable), options, populate);
}

}  // namespace omnizarr
