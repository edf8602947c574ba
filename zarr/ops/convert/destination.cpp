#include "zarr/ops/convert/destination.hpp"

#include <cstdio>

#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/hierarchy.hpp"
#include "zarr/ops/convert/local_paths.hpp"
#include "zarr/store/directory_store.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/zip_writer.hpp"

namespace omnizarr {
namespace {

void put(Store& store, const std::string& key, const Bytes& value, bool durable) {
  store.put(key, {&value, 1}, {.durable = durable});
}

/// Removes half-written files, and metadata, which is written afresh.
void keep_only_chunks(Store& store, const std::string& prefix) {
  std::vector<std::string> unwanted;
  walk_keys(store, prefix, [&](const std::string& key, std::uint64_t /*size*/) {
    const std::string name = key.substr(key.rfind('/') + 1);
    if (is_temporary_name(name) || is_document_name(name)) unwanted.push_back(prefix + key);
    return true;
  });
  for (const std::string& key : unwanted) store.erase(key, {});
}

std::string take_document(const Location& location, std::string_view name) {
  std::string text = read_document(location, name).value_or("");
  location.store->erase(location.key(name), {});
  return text;
}

}  // namespace

void require_free(const std::string& path) {
  try {
    const Location location = locate(path, Mode::read);
    if (!location.store->traits().listable || !has_entries(*location.store, location.prefix))
      return;
  } catch (const Error& error) {
    if (error.code() != Errc::not_found) throw;
    return;
  }
  throw Error(Errc::already_exists, "something is there; ask to overwrite it", path);
}

std::optional<Format> format_of_parent(const std::string& path) {
  try {
    const Location location = locate(path, Mode::read);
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

void put_metadata(const Location& location, Format format, bool is_array, const NodeDesign& design,
                  bool durable) {
  Store& store = *location.store;
  if (!design.attributes.empty())
    put(store, location.key(v2_attributes_name), Bytes(design.attributes), durable);
  put(store, location.key(document_name(format, is_array)), Bytes(design.document), durable);
}

Destination::Destination(const std::string& path, Format format, const std::string& recipe,
                         const ConvertOptions& options)
    : location_(locate(path, Mode::read_write)),
      format_(format),
      overwrite_(options.overwrite),
      durable_(options.durable) {
  // What publish() would refuse is refused before the work, not after it.
  if (local_folder(location_)) {
    const NewNode trial(location_, format, overwrite_, durable_);
  } else if (!overwrite_) {
    require_free(path);
  }
  const std::optional<std::string> root = local_root(path);
  if (!root) throw Error(Errc::unsupported, "the output must be a local folder or zip file", path);
  work_.emplace(*root);
  take_up_or_clear(recipe, options.resume);
}

void Destination::take_up_or_clear(const std::string& recipe, bool may_resume) {
  const std::shared_ptr<Store> work = directory_store(work_->path());
  const std::optional<Bytes> begun_with = may_resume ? work->get("recipe") : std::nullopt;
  if (begun_with && begun_with->text() != recipe) {
    keep();
    throw Error(Errc::invalid_argument,
                "the unfinished conversion had other options, or its source has changed since; "
                "without resuming, it starts over",
                location_.shown);
  }
  resumes_ = begun_with.has_value();
  if (resumes_) return keep_only_chunks(*work, "output/");
  work->erase("recipe", {.durable = durable_});
  work->erase_prefix("output/");
  work->erase_prefix("spill/");
  put(*work, "recipe", Bytes(recipe), durable_);
}

std::string Destination::folder_of(const std::string& path) const {
  return work_->path() + "/output" + (path.empty() ? "" : "/") + path;
}

Location Destination::location_of(const std::string& path) const {
  return Location{directory_store(folder_of("")), "", location_.shown, 0}.child(path);
}

std::string Destination::spill_folder(std::size_t array_number) const {
  return work_->path() + "/spill/" + std::to_string(array_number);
}

void Destination::publish(bool is_array) {
  const Location built = location_of("");
  const std::string document = take_document(built, document_name(format_, is_array));
  const std::string attributes = take_document(built, v2_attributes_name);
  NewNode node(location_, format_, overwrite_, durable_);
  const Location& place = node.workplace();
  if (const auto folder = local_folder(place)) {
    if (std::rename(folder_of("").c_str(), folder->c_str()) != 0)
      fail_errno("rename", folder_of(""));
  } else {
    walk_keys(*built.store, "", [&](const std::string& key, std::uint64_t /*size*/) {
      const std::shared_ptr<const Blob> value = built.store->open(key, {});
      if (auto* zip = dynamic_cast<ZipWriter*>(place.store.get())) {
        zip->put_from(place.key(key), value, durable_);
      } else {
        put(*place.store, place.key(key), value->read(0, value->size()), durable_);
      }
      return true;
    });
  }
  node.publish(is_array, document, attributes);
  location_.store->flush();
}

}  // namespace omnizarr
