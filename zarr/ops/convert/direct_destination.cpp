// S3, which can neither rename nor lock. As with ObjectDraft, a node that replaces another is built
// in the work folder and copied into place, and any other is built where it belongs.
#include "zarr/hierarchy/copy_refresh.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/ops/convert/destination.hpp"

namespace omnizarr {
namespace {

/// The key in the work folder that says so, for as long as there is a record. The old node's
/// metadata cannot, since publishing erases it.
constexpr std::string_view replacing_name = "replacing";

Location staging_for(const Location& location) {
  Location staging = work_folder_of(location).child("output");
  staging.shown = location.shown;
  return staging;
}

class DirectDestination final : public Destination {
 public:
  DirectDestination(const Location& location, bool replaces, Format format,
                    const ConvertOptions& options)
      : Destination(replaces ? staging_for(location) : location, work_folder_of(location)),
        location_(location),
        replaces_(replaces),
        format_(format),
        options_(options) {}

  bool replaces_objects() const override { return replaces_; }

  void require_room(const Remains& remains) const override {
    omnizarr::require_room(location_, format_);
    if (remains.may_be_published) return;
    if (has_zarr_metadata(location_)) {
      require_vacant(location_, options_.overwrite);
    } else if (remains.has_output && !remains.has_record) {
      // The record may be one that another part has just put.
      if (!has_document(work(), record_name)) require_vacant(location_, false);
    }
    if (replaces_ && !location_.store->traits().listable) {
      throw Error(Errc::io, "what is there cannot be erased without the permission to list it",
                  location_.shown);
    }
  }

  void lock(bool /*shared*/) override {
    require_refreshable({location_, format_, Changed::node_and_below});
    if (replaces_) {
      put_document(work(), replacing_name, "", {});
    } else if (has_document(work(), replacing_name)) {
      work().store->erase(work().key(replacing_name), {});
    }
  }

  void clear() override {
    clear_objects(output());
    if (!replaces_) refresh_consolidated(location_, format_, Changed::node_and_below, false);
  }

  void tidy() override {}

  void publish(const OutputDocuments& documents) override {
    const ChangingFolder changing(location_);
    const Change change(changing);
    if (replaces_) {
      require_replaceable(location_);
      replace_objects(output(), location_);
    }
    // A v2 node has its attributes by the time that it opens.
    const Scheduler scheduler = scheduler_for(*location_.store, options_.context);
    for (const bool puts_attributes : {true, false}) {
      scheduler.parallel_for(documents.others.size(), [&](std::uint64_t number) {
        const auto& [key, text] = documents.others[number];
        if (key.ends_with(v2_attributes_name) == puts_attributes)
          put_document(location_, key, text, {});
      });
      if (puts_attributes && !documents.attributes.empty())
        put_document(location_, v2_attributes_name, documents.attributes, {});
    }
    ensure_ancestors(location_, format_, false);
    const std::string_view name = document_name(format_, documents.is_array);
    if (!put_document(location_, name, documents.document, {.if_absent = true}) &&
        read_document(location_, name) != documents.document) {
      throw Error(Errc::already_exists, "an array or group was put there meanwhile",
                  location_.shown);
    }
    refresh_consolidated(location_, format_, Changed::node_and_below, false);
  }

  void remove_work() override {
    if (location_.store->traits().listable) work().store->erase_prefix(work().prefix);
  }

 private:
  const Location location_;
  const bool replaces_;
  const Format format_;
  const ConvertOptions& options_;
};

}  // namespace

std::unique_ptr<Destination> direct_destination(const Location& location, Format format,
                                                const ConvertOptions& options) {
  if (!location.store->traits().writable)
    throw Error(Errc::read_only, "the store cannot be written", location.shown);
  const Location work = work_folder_of(location);
  const bool has_record = has_document(work, record_name);
  // Parts that have been stored where they belong stay there, whatever metadata has come since.
  const bool finishes = has_record && options.finish_parts;
  const bool replaces = (has_record && has_document(work, replacing_name)) ||
                        (!finishes && options.overwrite && has_zarr_metadata(location));
  return std::make_unique<DirectDestination>(location, replaces, format, options);
}

}  // namespace omnizarr
