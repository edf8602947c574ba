#include "zarr/open/other_formats.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/json_scanner.hpp"
#include "core/text.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/open/enclosing_file.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {
namespace {

using namespace std::string_view_literals;

struct FileSignature {
  std::string_view bytes;
  std::string_view name;
  std::string_view advice{};
  std::size_t offset = 0;
};

constexpr std::string_view icechunk_signature =
    "ICE\xF0\x9F\xA7\x8A"
    "CHUNK";
constexpr std::string_view unpack_advice = "unpack it first";
constexpr std::string_view decompress_advice = "decompress it first";
constexpr std::string_view gdal_advice = "gdal_translate -of Zarr converts it";

constexpr auto file_signatures = std::to_array<FileSignature>({
    {"ustar", "a tar archive", unpack_advice, 257},
    {"7z\xBC\xAF\x27\x1C", "a 7-Zip archive", unpack_advice},
    {"Rar!\x1A\x07", "a RAR archive", unpack_advice},
    {"PK\3\4", "a zip file within another, or at a URL that is not named as a zip",
     "copy it to a local file first"},
    {"\x1F\x8B", "a gzip file", decompress_advice},
    {"BZh", "a bzip2 file", decompress_advice},
    {"\xFD"
     "7zXZ",
     "an xz file", decompress_advice},
    {"\x28\xB5\x2F\xFD", "a zstd file", decompress_advice},
    {"\x93NUMPY", "a NumPy .npy file", "`omnizarr write` stores it as an array"},
    {"PAR1", "a Parquet file"},
    {"ARROW1", "an Arrow file"},
    {"SQLite format 3", "an SQLite database"},
    {icechunk_signature, "a file of an Icechunk repository"},
    {"GRIB", "a GRIB file", gdal_advice},
    {"BUFR", "a BUFR file"},
    {"\x0E\x03\x13\x01", "an HDF4 file", "h4toh5 converts it to HDF5"},
    {"\xCD\xF3\0\1"sv, "a file in NASA's Common Data Format"},
    {"MATLAB 5.0", "a MATLAB 5 file", "MATLAB's save -v7.3 writes HDF5"},
    {"SIMPLE  =", "a FITS file"},
    {"II*\0"sv, "a TIFF file"},
    {"MM\0*"sv, "a TIFF file"},
    {"II+\0"sv, "a BigTIFF file"},
    {"MM\0+"sv, "a BigTIFF file"},
    {"\x89PNG", "a PNG image"},
    {"\xFF\xD8\xFF", "a JPEG image"},
    {"ZISRAWFILE", "a CZI file"},
    {"NRRD000", "an NRRD file"},
    {"DICM", "a DICOM file", "", 128},
    {"MAP ", "an MRC file", "", 208},
    {"n+1\0"sv, "a NIfTI file", "", 344},
});

std::string unread_cause(std::string_view name, std::string_view advice) {
  return fmt::format("found {}, which omnizarr does not open as an array or group{}{}", name,
                     advice.empty() ? "" : "; ", advice);
}

/// Version 1 has a file for each branch, and version 2 has one file for them all.
bool is_icechunk_repository(const Location& folder) {
  if (has_document(folder, "refs/branch.main/ref.json")) return true;
  const auto file = open_document(folder, "repo", icechunk_signature.size());
  return file && file->size() >= icechunk_signature.size() &&
         file->read(0, icechunk_signature.size()).text() == icechunk_signature;
}

/// They have consolidated metadata with a member of their own, and no other Zarr document.
bool is_parquet_references(const Location& folder) {
  if (!has_document(folder, v2_consolidated_name) || has_document(folder, v2_group_name))
    return false;
  const std::string text = read_document(folder, v2_consolidated_name).value_or("");
  MemberScanner scanner(text);
  if (!scanner.enter_object()) return false;
  for (; const auto name = scanner.next_name(); scanner.skip_value()) {
    if (*name == R"("record_size")") return true;
  }
  return false;
}

std::optional<std::string> describe_other_folder(const Location& folder) {
  if (is_parquet_references(folder)) {
    return unread_cause("a set of kerchunk references in Parquet",
                        "it reads kerchunk references in JSON");
  }
  if (is_icechunk_repository(folder))
    return unread_cause("an Icechunk repository", "copy it to a Zarr store with zarr-python first");
  if (local_folder(folder) && has_entries(*folder.store, folder.key("__schema/")))
    return unread_cause("a TileDB array", "`omnizarr-tiledb import` converts it");
  return std::nullopt;
}

}  // namespace

std::string describe_other_file(std::string_view head) {
  for (const FileSignature& signature : file_signatures) {
    if (head.substr(std::min(signature.offset, head.size())).starts_with(signature.bytes))
      return unread_cause(signature.name, signature.advice);
  }
  if (head.empty()) return "found an empty file, expected an array or group";
  if (const auto content = recognize_content(head))
    return fmt::format("found {}, expected an array or group", *content);
  if (MemberScanner(head).enter_object())
    return unread_cause("a JSON file that holds no kerchunk references", "");
  return "found a file in an unknown format, expected a Zarr folder, or a zip, HDF5, netCDF or "
         "kerchunk JSON file";
}

std::optional<Error> find_other_folder(const Location& location) {
  for (std::optional<Location> folder = location; folder; folder = folder->parent()) {
    if (!local_folder(*folder) && !is_suspect(*folder, location)) continue;
    try {
      if (const auto cause = describe_other_folder(*folder))
        return Error(Errc::not_found, *cause, folder->shown);
    } catch (const Error& error) {
      // This search only improves a message, so a folder that cannot be read is passed over.
      if (error.code() == Errc::cancelled) throw;
    }
  }
  return std::nullopt;
}

}  // namespace omnizarr
