#include "core/quirks.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/os/fork_guard.hpp"

namespace omnizarr {
namespace {

using enum QuirkId;
using enum Forbidden;

constexpr auto kinds = std::to_array<QuirkKind>({
    {json_bare_nan, "json-bare-nan", yes,
     "Unquoted `NaN`, `Infinity` or `-Infinity` in a metadata document", "takes it as a float",
     "zarr-python"},
    {json_byte_order_mark, "json-byte-order-mark", no,
     "A UTF-8 byte-order mark ahead of a metadata document", "skips it", "Text editors"},
    {scalar_for_list, "scalar-for-list", yes,
     "A plain value as the shape, chunk shape, order or dimension names of a 1-D array",
     "takes it as a list of one", "Rarr"},
    {null_member, "null-member", yes, "An optional member that is `null`", "takes it as absent",
     "zarrita, icechunk, zarr-python"},
    {v2_extra_member, "v2-extra-member", no, "An unknown member in `.zarray` or `.zgroup`",
     "ignores it", "NCZarr, zarrs"},
    {v2_missing_member, "v2-missing-member", yes, "No `filters` in `.zarray`", "takes it as null",
     "No known library"},
    {empty_filters, "empty-filters", no, "`\"filters\": []`", "takes it as null",
     "zarr-python, n5-zarr"},
    {zero_chunk_length, "zero-chunk-length", in_v3, "A chunk length of 0 on an empty axis",
     "takes it as 1", "zarr-python, lindi"},
    {fill_float_for_int, "fill-float-for-int", yes, "`7.0` as the fill value of an integer type",
     "takes the whole number", "z5"},
    {fill_quoted_number, "fill-quoted-number", yes, "`\"12\"` as a numeric fill value",
     "parses the number", "n5-zarr"},
    {fill_in_list, "fill-in-list", yes, "`[-77]` as a fill value", "unwraps it", "NCZarr"},
    {fill_int_for_bool, "fill-int-for-bool", yes, "`0` or `1` as the fill value of bool",
     "takes it as false or true", "zarrita"},
    {fill_zero_for_text, "fill-zero-for-text", in_v3,
     "`0` as the fill value of a string, bytes or structured type", "takes the empty value",
     "zarr-python 2"},
    {fill_real_for_complex, "fill-real-for-complex", in_v3,
     "A plain number as the fill value of a complex type", "takes it as the real part", "GDAL"},
    {fill_other_spelling, "fill-other-spelling", yes,
     "A fill value as only the other format spells it: hex bits or an object of fields in v2",
     "takes that spelling", "Converters between the formats"},
    {fill_missing, "fill-missing", yes, "No `fill_value`, or `null` in v3",
     "gives zeros for absent chunks", "NCZarr, GDAL, zarrita.js"},
    {fill_out_of_range, "fill-out-of-range", yes, "A fill value that the type cannot hold",
     "reads stored chunks, and refuses once the value is needed", "tifffile, z5"},
    {one_byte_order, "one-byte-order", no, "`<` or `>` on a type that has no byte order",
     "ignores the mark", "jzarr, NCZarr, webknossos"},
    {julia_complex, "julia-complex", yes,
     "The types `complexf32` and `complexf64`; a fill value with `re` and `im`",
     "takes it as complex64 or complex128", "Zarr.jl"},
    {unregistered_data_type, "unregistered-data-type", no,
     "A type that no spec lists, such as `null_terminated_bytes` in v3 or `bfloat16` in v2",
     "takes it as its writer means it", "zarr-python, tensorstore"},
    {raw_compressor, "raw-compressor", yes, R"(`"compressor": {"type": "raw"}`)",
     "takes it as null", "n5-zarr"},
    {codec_quoted_number, "codec-quoted-number", in_v3, "A numeric codec setting in quotes",
     "parses the number", "NCZarr"},
    {codec_extra_member, "codec-extra-member", in_v3, "An unknown setting of a known codec",
     "ignores it", "n5-zarr, numcodecs, GDAL"},
    {codec_odd_setting, "codec-odd-setting", in_v3,
     "A setting that only encoding needs is missing or invalid",
     "decodes without it, and encodes with the default", "GDAL, zarrita.js"},
    {endian_codec, "endian-codec", yes, "The `bytes` codec is named `endian`", "takes it as bytes",
     "Early v3 writers, GDAL"},
    {transpose_letter, "transpose-letter", yes, R"(A transpose order of `"C"` or `"F"`)",
     "takes the identity or the reversal", "GDAL"},
    {no_bytes_codec, "no-bytes-codec", yes,
     "No array-to-bytes codec, or `bytes` with no `endian` for a wide type",
     "supplies little-endian bytes", "zarrita.js, GDAL, pydantic-zarr"},
    {gzip_holds_zlib, "gzip-holds-zlib", yes,
     "A zlib stream where the metadata says gzip, or the reverse", "goes by the stream's header",
     "Early numcodecs, z5"},
    {blosc_trailing_bytes, "blosc-trailing-bytes", yes, "Bytes after the Blosc frame",
     "goes by the length in the frame's header", "z5"},
    {short_edge_chunk, "short-edge-chunk", yes, "An edge chunk cut to the array's bounds",
     "takes it as the cut shape", "virtual-tiff"},
    {shard_empty_marker, "shard-empty-marker", yes,
     "A shard index entry with the length 2^64 - 1 and some other offset",
     "takes the inner chunk as absent", "zarr-python, zarrita"},
    {separator_mismatch, "separator-mismatch", yes,
     "Chunk keys with the other separator than `.zarray` states, or than either format implies",
     "goes by the keys that exist", "zarr-python 2"},
    {n5_bare_lz4, "n5-bare-lz4", no, "N5 `lz4` as a bare block, without Java's `LZ4Block` frames",
     "goes by the stream's header", "z5"},
    {zip_top_folder, "zip-top-folder", no, "Everything in a zip file is under one folder",
     "resolves paths with or without that folder", "`zip -r`"},
    {zip_duplicate_entry, "zip-duplicate-entry", no, "A name occurs more than once in a zip file",
     "takes the last entry", "zarr-python"},
    {implicit_group, "implicit-group", yes, "A folder on the way to an array has no group metadata",
     "takes it as an empty group", "zarr-python"},
    {stray_file, "stray-file", no, "`.DS_Store`, `._zarr.json` and other litter among the keys",
     "skips it", "macOS, people"},
    {fill_plain_text, "fill-plain-text", yes,
     "The fill value of `S` text is not Base64 but plain, and the attribute `_FillValue` repeats "
     "it",
     "takes the text as it is", "netCDF-C"},
    {object_as_json, "object-as-json", no,
     "An element of a `json2` or `msgpack2` array of objects that is not a string",
     "gives its JSON text", "zarr-python 2, hdmf-zarr"},
});

static_assert([] {
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i].id != static_cast<QuirkId>(i)) return false;
  }
  return kinds.back().id == object_as_json;
}());

}  // namespace

std::span<const QuirkKind> quirk_kinds() { return kinds; }

const QuirkKind& quirk_kind(QuirkId id) { return kinds.at(static_cast<std::size_t>(id)); }

void QuirkLog::note(QuirkId id, std::string_view found, std::string_view key,
                    std::string_view pointer, Errc refusal) {
  const QuirkKind& kind = quirk_kind(id);
  const bool forbidden = kind.forbidden == yes || (kind.forbidden == in_v3 && v3_);
  if (strict_ && forbidden) {
    throw Error(refusal, fmt::format("{}; lenient mode {} [{}]", found, kind.reading, kind.name),
                std::string(key), std::string(pointer));
  }
  const ForkSafeLock lock(mutex_);
  if (const auto same = std::ranges::find(entries_, kind.name, &Quirk::id);
      same != entries_.end()) {
    ++same->count;
    return;
  }
  entries_.push_back({std::string(kind.name), forbidden, std::string(key), std::string(pointer),
                      fmt::format("{}; omnizarr {}", found, kind.reading), 1});
}

void QuirkLog::merge(const std::vector<Quirk>& others) {
  if (others.empty()) return;
  const ForkSafeLock lock(mutex_);
  for (const Quirk& other : others) {
    const auto same = std::ranges::find(entries_, other.id, &Quirk::id);
    if (same == entries_.end()) {
      entries_.push_back(other);
    } else {
      same->count += other.count;
    }
  }
}

bool QuirkLog::contains(QuirkId id) const {
  const ForkSafeLock lock(mutex_);
  return std::ranges::count(entries_, quirk_kind(id).name, &Quirk::id) != 0;
}

std::vector<Quirk> QuirkLog::entries() const {
  const ForkSafeLock lock(mutex_);
  return entries_;
}

}  // namespace omnizarr
