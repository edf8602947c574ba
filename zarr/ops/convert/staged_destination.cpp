// A local folder or zip file. It is built in a work folder, and then renamed or packed.

#include "core/os/folder.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/open/locate.hpp"
#include "zarr/ops/convert/destination.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/zip/zip_writer.hpp"

namespace omnizarr {
namespace {

class StagedDestination final : public Destination {
 public:
  /// `location` is empty for a zip file that is not there yet, and that this process will not make.
  StagedDestination(std::optional<Location> location, const std::string& shown,
                    const std::string& work_path, Format format, const ConvertOptions& options)
      : Destination({directory_store(work_path + "/output"), "", shown, 0},
                    {directory_store(work_path), "", work_path, 0}),
        location_(std::move(location)),
        format_(format),
        options_(options) {}

  void require_room(const Remains& /*remains*/) const override {
    if (!location_) return;
    if (is_folder()) omnizarr::require_room(*location_, format_);
    require_vacant(*location_, options_.overwrite);
  }

  void lock(bool shared) override {
    if (!shared && is_folder()) {
      const NewNode trial(*location_, format_, options_.overwrite, options_.durable);
    }
    folder_.emplace(work().shown, output().shown, shared);
    folder_->keep();
  }

  void clear() override {
    work().store->erase_prefix("output/");
    work().store->erase_prefix("spill/");
  }

  /// Metadata goes too, since it is written afresh.
  void tidy() override {
    std::vector<std::string> unwanted;
    walk_keys(*output().store, "", [&](const std::string& key, std::uint64_t /*size*/) {
      const std::string name = key.substr(key.rfind('/') + 1);
      if (is_temporary_name(name) || is_document_name(name)) unwanted.push_back(key);
      return true;
    });
    for (const std::string& key : unwanted) output().store->erase(key, {});
  }

  void publish(const OutputDocuments& documents) override {
    const std::string built = work().show("output");
    make_folders(built);
    for (const auto& [key, text] : documents.others)
      put_document(output(), key, text, {.durable = options_.durable});
    NewNode node(location_.value(), format_, options_.overwrite, options_.durable);
    if (const auto folder = local_folder(node.workplace())) {
      rename_path(built, *folder);
    } else {
      pack_into(node.workplace());
    }
    node.publish(documents.is_array, documents.document, documents.attributes);
    location_->store->flush();
  }

  void remove_work() override {
    if (folder_) folder_->keep(false);
    folder_.reset();
  }

 private:
  bool is_folder() const { return location_ && local_folder(*location_); }

  void pack_into(const Location& place) const {
    auto& zip = dynamic_cast<ZipWriter&>(*place.store);
    walk_keys(*output().store, "", [&](const std::string& key, std::uint64_t /*size*/) {
      zip.put_from(place.key(key), output().store->open(key, {}), options_.durable);
      return true;
    });
  }

  const std::optional<Location> location_;
  const Format format_;
  const ConvertOptions& options_;
  std::optional<LockedFolder> folder_;
};

}  // namespace

std::unique_ptr<Destination> staged_destination(const std::string& path, const std::string& root,
                                                Format format, const ConvertOptions& options,
                                                bool will_publish) {
  std::optional<Location> location;
  try {
    // Only one process may have a zip file open for writing.
    location = locate(path, will_publish ? Mode::read_write : Mode::read, options.context);
  } catch (const Error& error) {
    if (will_publish || error.code() != Errc::not_found) throw;
  }
  return std::make_unique<StagedDestination>(location, location ? location->shown : path,
                                             work_path_for(root), format, options);
}

}  // namespace omnizarr
