#include "conformance/output_check.hpp"

#include "conformance/metadata_match.hpp"
#include "conformance/store_check.hpp"
#include "core/error.hpp"
#include "omnizarr/group.hpp"
#include "omnizarr/validate.hpp"

namespace omnizarr::conformance {
namespace {

constexpr std::uint64_t largest_chunk = std::uint64_t{64} << 20;

OpenOptions open_options(bool strict) {
  static const Context context({.threads = 1, .max_chunk_bytes = largest_chunk});
  return {.strict = strict, .consolidated = false, .context = context};
}

bool is_document(std::string_view key) {
  return key == "zarr.json" || key == ".zarray" || key == ".zattrs";
}

/// The name and the settings of the codec that has the last word on a chunk's bytes.
std::pair<JsonCursor, JsonCursor> last_codec(const JsonCursor& document) {
  if (document["compressor"].is_object()) {
    return {document["compressor"]["id"], document["compressor"]};
  }
  const JsonCursor codec =
      document["codecs"].exists() ? document["codecs"].items().back() : document.replaced_by("{}");
  if (codec.is_string()) return {codec, codec.replaced_by("{}")};
  return {codec["name"], codec["configuration"]};
}

// https://github.com/Blosc/c-blosc/blob/main/README_CHUNK_FORMAT.rst
void check_blosc_header(const JsonCursor& settings, std::string_view chunk) {
  const auto flags = static_cast<unsigned char>(chunk.at(2));
  const std::array<std::string_view, 8> families = {"blosclz", "lz4", "snappy", "zlib", "zstd"};
  const std::string_view family = families.at(flags >> 5);
  const JsonCursor cname = settings["cname"];
  if (cname.exists() && (cname.is("lz4hc") ? "lz4" : cname.string()) != family) {
    fail(Errc::corrupt_data, "the Blosc frame says \"{}\", the metadata {}", family, cname.text());
  }
  const JsonCursor shuffle = settings["shuffle"];
  if (!shuffle.exists() || shuffle.text() == "-1") return;
  const int mode = (flags & 1) != 0 ? 1 : (flags & 4) != 0 ? 2 : 0;
  const char* const name = std::array{"noshuffle", "shuffle", "bitshuffle"}.at(mode);
  if (!shuffle.is(name) && shuffle.text() != std::to_string(mode)) {
    fail(Errc::corrupt_data, "the Blosc frame says \"{}\", the metadata {}", name, shuffle.text());
  }
  const int stride = static_cast<unsigned char>(chunk.at(3));
  const JsonCursor typesize = settings["typesize"];
  if (mode != 0 && typesize.is_integer() && typesize.number() < 256 &&
      typesize.number() != stride) {
    fail(Errc::corrupt_data, "the Blosc frame's type size is {}, the metadata's {}", stride,
         typesize.text());
  }
}

// RFC 8878, 3.1.1.1.1
void check_zstd_header(const JsonCursor& settings, std::string_view chunk) {
  const bool wanted = settings["checksum"].is_bool() && settings["checksum"].boolean();
  if (wanted && chunk.starts_with("\x28\xB5\x2F\xFD") && (chunk.at(4) & 4) == 0) {
    fail(Errc::corrupt_data, "the zstd frame lacks the checksum that the metadata asks for");
  }
}

/// A chunk that decodes may still have been encoded with other settings than the metadata's.
void check_chunk_headers(const JsonCursor& document, const Files& files) {
  const auto codec = last_codec(document);
  for (const auto& file : files) {
    if (is_document(file.first) || file.second.size() < 5) continue;
    with_key(file.first, [&] {
      if (codec.first.is("blosc")) check_blosc_header(codec.second, file.second);
      if (codec.first.is("zstd")) check_zstd_header(codec.second, file.second);
    });
  }
}

/// Throws the first thing about the stored array that the spec forbids.
void require_strictly_valid(const std::string& path, const std::string& document) {
  for (const Finding& finding : validate(path, {.context = open_options(true).context}).findings) {
    // A driver that is given an array's own folder need not know of the groups above it.
    const bool is_about_parents =
        finding.id == "stale-consolidated" || finding.id == "implicit-group";
    if (finding.severity != Severity::error || is_about_parents) continue;
    const Occurrence& place = finding.places.at(0);
    throw Error(Errc::corrupt_data, fmt::format("{} [{}]", place.message, finding.id), place.key,
                place.pointer);
  }
  check_chunk_headers(JsonCursor::parse(document), load_files(path));
}

/// The steps of a check are all 1.
Selection checked_part(const Step& step) {
  Selection selection;
  for (const Range& axis : step.selection.value_or(Ranges())) {
    selection.push_back(range(axis.start, axis.stop));
  }
  return selection;
}

/// A build that lacks an optional codec cannot judge the arrays that need it.
bool is_beyond_this_build(const Step& step) {
  try {
    const Array array =
        create_array(memory_store(), "", {.metadata = *step.members.get("metadata")});
    write_values(array, checked_part(step), *step.values);
    return false;
  } catch (const Error& error) {
    return error.code() == Errc::unsupported;
  }
}

Outcome check_array(const Step& step, const std::string& path) {
  const std::string requested = *step.members.get("metadata");
  const bool is_v2 = ObjectText(requested).get("zarr_format") == "2";
  const std::string written = load_required_file(path + (is_v2 ? "/.zarray" : "/zarr.json"));
  const Array array = open_array(path, open_options(false));
  if (auto difference = metadata_difference(requested, written)) {
    return {Verdict::bad_output, "the metadata is not as requested", std::move(difference)};
  }
  const Outcome values = compare_values(*step.values, read_values(array, checked_part(step)));
  try {
    require_strictly_valid(path, written);
  } catch (const Error& error) {
    return {Verdict::bad_output, error.what(), values.difference, !values.difference};
  }
  return values;
}

Outcome check_group(const Step& step, const std::string& path) {
  const auto format = static_cast<int>(open_group(path, open_options(true)).format());
  if (std::to_string(format) == step.members.get("zarr_format")) return {};
  return {Verdict::bad_output, fmt::format("the group is in format {}", format)};
}

Outcome check_attributes(const Step& step, const std::string& path) {
  const std::optional<std::string> v3 = load_file(path + "/zarr.json");
  QuirkLog strict(true, v3.has_value());
  const JsonCursor document =
      JsonCursor::parse(v3 ? *v3 : load_file(path + "/.zattrs").value_or("{}"), path, &strict);
  auto difference = missing_member(JsonCursor::parse(*step.members.get("attributes")),
                                   v3 ? document["attributes"] : document);
  if (!difference) return {};
  return {Verdict::wrong_data, "the stored attributes differ", std::move(difference)};
}

Outcome check_codec_objects(const std::string& path) {
  const JsonCursor document = JsonCursor::parse(load_required_file(path + "/zarr.json"));
  for (const JsonCursor& codec : document["codecs"].items()) {
    if (!codec.is_object() || codec["must_understand"].exists()) {
      return {Verdict::bad_output, "a reader of Zarr 3.0 cannot take the codec " + codec.shown()};
    }
  }
  return {};
}

Outcome check_folder(const Step& step, const std::string& path) {
  if (step.op == check_array_op) return check_array(step, path);
  if (step.op == check_group_op) return check_group(step, path);
  if (step.op == check_files_op) return check_files(step, load_files(path));
  if (step.op == check_codec_objects_op) return check_codec_objects(path);
  return check_attributes(step, path);
}

Outcome check_zip(const Step& step, const std::string& path) {
  const ScratchFolder unpacked;
  save_files(unpacked.path(), load_zip_entries(path));
  Step within = step;
  within.members.remove("store");
  return check_output(within, unpacked.path() + (step.child().empty() ? "" : "/" + step.child()));
}

}  // namespace

bool is_check(const Step& step) { return step.op.starts_with("check_"); }

Outcome check_output(const Step& step, const std::string& path) {
  Outcome outcome;
  try {
    outcome = step.store() == "zip" ? check_zip(step, path) : check_folder(step, path);
  } catch (const Error& error) {
    if (step.op == check_array_op && error.code() == Errc::unsupported &&
        is_beyond_this_build(step)) {
      return {Verdict::unsupported, "the runner cannot check it: " + error.cause()};
    }
    outcome = {Verdict::bad_output, error.what()};
  }
  // The folder will be gone, or kept under another name.
  if (outcome.message.starts_with(path + "/")) outcome.message.erase(0, path.size() + 1);
  return outcome;
}

Outcome compare_values(const Values& expected, const Values& found) {
  std::optional<Difference> difference = first_difference(expected, found);
  if (!difference) return {};
  return {Verdict::wrong_data, "the values differ", std::move(difference)};
}

Values read_values(const Array& array, const Selection& selection) {
  const DataType type = array.data_type();
  const Shape shape = array.shape_of(selection);
  const std::uint64_t count = element_count(shape, type.size());
  if (type.is_variable_length()) {
    Values values{type, to_dims(shape), std::vector<Element>(count)};
    array.read_into(selection, {values.elements.data(), type, shape});
    return values;
  }
  std::string bytes(count * type.size(), '\0');
  array.read_into(selection, {bytes.data(), type, shape});
  return from_element_file(bytes, type, to_dims(shape));
}

void write_values(const Array& array, const Selection& selection, const Values& values) {
  const bool is_text = values.type.is_variable_length();
  const std::string bytes = is_text ? "" : to_element_file(values);
  const void* const strings = values.elements.data();
  array.write(selection, {is_text ? strings : bytes.data(), values.type, to_shape(values.shape)});
}

}  // namespace omnizarr::conformance
