#include "tools/tiledb/schema.hpp"

#include <array>
#include <cstring>

#include "codecs/sharding.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/json_cursor.hpp"
#include "core/text.hpp"
#include "omnizarr/info.hpp"

namespace omnizarr::cli::tdb {
namespace {

struct Correspondence {
  CellType cell;
  std::string_view zarr;
};

/// If several cell types map to one Zarr type, `export` writes the first.
const auto correspondences = std::to_array<Correspondence>({
    {{TILEDB_BOOL}, "bool"},
    {{TILEDB_INT8}, "int8"},
    {{TILEDB_INT16}, "int16"},
    {{TILEDB_INT32}, "int32"},
    {{TILEDB_INT64}, "int64"},
    {{TILEDB_UINT8}, "uint8"},
    {{TILEDB_UINT16}, "uint16"},
    {{TILEDB_UINT32}, "uint32"},
    {{TILEDB_UINT64}, "uint64"},
    {{TILEDB_FLOAT32}, "float32"},
    {{TILEDB_FLOAT64}, "float64"},
    {{TILEDB_FLOAT32, 2}, "complex64"},
    {{TILEDB_FLOAT64, 2}, "complex128"},
    {{TILEDB_DATETIME_YEAR}, "M8[Y]"},
    {{TILEDB_DATETIME_MONTH}, "M8[M]"},
    {{TILEDB_DATETIME_WEEK}, "M8[W]"},
    {{TILEDB_DATETIME_DAY}, "M8[D]"},
    {{TILEDB_DATETIME_HR}, "M8[h]"},
    {{TILEDB_DATETIME_MIN}, "M8[m]"},
    {{TILEDB_DATETIME_SEC}, "M8[s]"},
    {{TILEDB_DATETIME_MS}, "M8[ms]"},
    {{TILEDB_DATETIME_US}, "M8[us]"},
    {{TILEDB_DATETIME_NS}, "M8[ns]"},
    {{TILEDB_STRING_UTF8, TILEDB_VAR_NUM}, "string"},
    {{TILEDB_STRING_ASCII, TILEDB_VAR_NUM}, "string"},
    {{TILEDB_BLOB, TILEDB_VAR_NUM}, "bytes"},
    {{TILEDB_CHAR, TILEDB_VAR_NUM}, "bytes"},
});

bool is_shuffle(tiledb_filter_type_t type) {
  return type == TILEDB_FILTER_BYTESHUFFLE || type == TILEDB_FILTER_BITSHUFFLE;
}

/// Returns the JSON text of a codec's setting, or "" if the codec does not have it.
std::string setting_of(const JsonCursor& codec, std::string_view name) {
  const JsonCursor setting = codec["configuration"][name];
  return setting.exists() ? setting.text() : "";
}

std::optional<std::int32_t> level_of(const JsonCursor& codec, std::string_view setting) {
  const auto level = parse_integer(setting_of(codec, setting));
  return level > 0 ? std::optional(static_cast<std::int32_t>(*level)) : std::nullopt;
}

void add_blosc(std::vector<FilterChoice>& filters, const JsonCursor& blosc) {
  const std::string shuffle = setting_of(blosc, "shuffle");
  if (shuffle == "2" || shuffle == R"("bitshuffle")") {
    filters.push_back({TILEDB_FILTER_BITSHUFFLE});
  } else if (!shuffle.empty() && shuffle != "0" && shuffle != R"("noshuffle")") {
    filters.push_back({TILEDB_FILTER_BYTESHUFFLE});
  }
  const bool is_zlib = setting_of(blosc, "cname") == R"("zlib")";
  filters.push_back({is_zlib ? TILEDB_FILTER_GZIP : TILEDB_FILTER_ZSTD, level_of(blosc, "clevel")});
}

/// Returns the list of codecs that apply to the innermost chunks, if there are shards.
JsonCursor innermost_codecs(const JsonCursor& codecs) {
  for (const JsonCursor& codec : codecs.items()) {
    if (codec["name"].is("sharding_indexed"))
      return innermost_codecs(codec["configuration"]["codecs"]);
  }
  return codecs;
}

}  // namespace

DataType zarr_type(CellType cell) {
  for (const Correspondence& entry : correspondences) {
    if (entry.cell.type == cell.type && entry.cell.count == cell.count) {
      return DataType::parse(entry.zarr);
    }
  }
  if (cell.type == TILEDB_CHAR || cell.type == TILEDB_STRING_ASCII ||
      cell.type == TILEDB_STRING_UTF8) {
    return sized_type(Kind::fixed_bytes, cell.count);
  }
  const char* name = "an unknown type";
  tiledb_datatype_to_str(cell.type, &name);
  fail(Errc::unsupported, "found cells of {} x {}, for which there is no Zarr data type",
       cell.count == TILEDB_VAR_NUM ? "any number" : std::to_string(cell.count), name);
}

CellType cell_type(const DataType& type) {
  if (type.kind() == Kind::fixed_string) return {TILEDB_STRING_UTF8, TILEDB_VAR_NUM};
  if (type.kind() == Kind::fixed_bytes) {
    return {TILEDB_CHAR, static_cast<std::uint32_t>(type.size())};
  }
  for (const Correspondence& entry : correspondences) {
    if (DataType::parse(entry.zarr) == type) return entry.cell;
  }
  fail(Errc::unsupported, "TileDB has no data type {}", type.name());
}

std::uint64_t load_integer(tiledb_datatype_t type, const void* value) {
  const std::size_t size = tiledb_datatype_size(type);
  std::uint64_t bits = 0;
  std::memcpy(&bits, value, size);
  const bool is_signed = type == TILEDB_INT8 || type == TILEDB_INT16 || type == TILEDB_INT32;
  const std::uint64_t sign = is_signed ? std::uint64_t{1} << (8 * size - 1) : 0;
  return (bits ^ sign) - sign;
}

std::vector<std::string> codecs_for(const std::vector<FilterChoice>& filters) {
  std::string_view shuffle;
  std::optional<FilterChoice> compressor;
  for (const FilterChoice& filter : filters) {
    if (is_shuffle(filter.type)) {
      shuffle = filter.type == TILEDB_FILTER_BYTESHUFFLE ? "shuffle" : "bitshuffle";
    } else if (filter.type != TILEDB_FILTER_NONE) {
      compressor = filter;
    }
  }
  if (!compressor) return {"none"};
  const bool is_gzip = compressor->type == TILEDB_FILTER_GZIP;
  const std::int32_t stated = compressor->level.value_or(0);
  const std::int32_t level =
      stated > 0 ? std::min(stated, is_gzip || !shuffle.empty() ? 9 : 22) : (is_gzip ? 6 : 3);
  if (shuffle.empty()) return {fmt::format("{}:{}", is_gzip ? "gzip" : "zstd", level)};
  // Blosc is the only codec with a shuffle that every Zarr implementation reads.
  return {fmt::format("blosc:cname={},clevel={},shuffle={}", is_gzip ? "zlib" : "zstd", level,
                      shuffle)};
}

std::vector<FilterChoice> filters_for(const Array& array) {
  const std::string codecs =
      info(array, {.metadata_only = true}).array.value_or(ArrayInfo()).codecs;
  std::vector<FilterChoice> filters;
  for (const JsonCursor& codec : innermost_codecs(JsonCursor::parse(codecs)).items()) {
    std::string name = codec["name"].string();
    name.erase(0, name.find('.') + 1);
    if (name == "shuffle") {
      filters.push_back({TILEDB_FILTER_BYTESHUFFLE});
    } else if (name == "blosc") {
      add_blosc(filters, codec);
    } else if (name == "gzip" || name == "zlib") {
      filters.push_back({TILEDB_FILTER_GZIP, level_of(codec, "level")});
    } else if (name == "zstd") {
      filters.push_back({TILEDB_FILTER_ZSTD, level_of(codec, "level")});
    } else if (name == "lz4" || name == "lzf" || name == "bz2" || name == "lzma") {
      filters.push_back({TILEDB_FILTER_ZSTD});
    }
  }
  return filters;
}

FilterChoice parse_filter(const std::string& text) {
  if (text == "none") return {TILEDB_FILTER_NONE};
  if (text == "shuffle") return {TILEDB_FILTER_BYTESHUFFLE};
  if (text == "bitshuffle") return {TILEDB_FILTER_BITSHUFFLE};
  const std::vector<std::string_view> parts = split(text, ':');
  const bool is_gzip = parts[0] == "gzip";
  const tiledb_filter_type_t type = is_gzip ? TILEDB_FILTER_GZIP : TILEDB_FILTER_ZSTD;
  if (is_gzip || parts[0] == "zstd") {
    if (parts.size() == 1) return {type};
    const std::int64_t level = parse_integer(parts[1]).value_or(0);
    if (parts.size() == 2 && level >= 1 && level <= (is_gzip ? 9 : 22)) return {type, level};
  }
  fail(Errc::invalid_argument,
       "--filter: found \"{}\", expected shuffle, bitshuffle, zstd, zstd:1 to zstd:22, gzip, "
       "gzip:1 to gzip:9, or none",
       text);
}

std::string anonymous_dimension(std::size_t axis) { return fmt::format("__dim_{}", axis); }

}  // namespace omnizarr::cli::tdb
