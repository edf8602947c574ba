// The numbers of filters that libhdf5 lacks are those of its register:
// https://github.com/HDFGroup/hdf5_plugins/blob/master/docs/RegisteredFilterPlugins.md
#include "zarr/foreign/hdf5/filters.hpp"

#include <lzf.h>

#include <array>

namespace omnizarr::hdf5 {
namespace {

constexpr H5Z_filter_t bzip2_filter = 307;
constexpr H5Z_filter_t lzf_filter = 32000;
constexpr H5Z_filter_t blosc_filter = 32001;
constexpr H5Z_filter_t zstd_filter = 32015;

/// h5py's LZF filter. A chunk is stored as one LZF stream, with no header.
class Lzf final : public BytesCodec {
 public:
  Bytes encode(Bytes /*in*/, CodecContext& /*context*/) const override {
    fail(Errc::unsupported, "no Zarr implementation reads it, so it is not written");
  }

  Bytes decode(Bytes in, CodecContext& context) const override {
    constexpr std::uint64_t most = std::numeric_limits<unsigned>::max();
    Buffer out = context.allocate(std::min(context.decoded_size().max, most));
    const unsigned size = in.empty() || in.size() > most
                              ? 0
                              : lzf_decompress(in.data(), in.size(), out.data(), out.size());
    if (size == 0) {
      fail(Errc::corrupt_data, "the stream is damaged, or holds more than {} bytes", out.size());
    }
    out.truncate(size);
    return out;
  }
};

int value_of(const Filter& filter, std::size_t position, int fallback) {
  return position < filter.values.size() ? static_cast<int>(filter.values[position]) : fallback;
}

bool changes_nothing(const Filter& filter) {
  return filter.id == H5Z_FILTER_SHUFFLE && value_of(filter, 0, 0) == 1;
}

std::string blosc_text(const Filter& filter) {
  constexpr std::array names{"blosclz", "lz4", "lz4hc", "snappy", "zlib", "zstd"};
  const auto compressor = static_cast<std::size_t>(value_of(filter, 6, 0));
  return fmt::format(R"({{"id":"blosc","cname":"{}","clevel":{},"shuffle":{},"blocksize":0}})",
                     names[compressor < names.size() ? compressor : 0], value_of(filter, 4, 5),
                     value_of(filter, 5, 1));
}

/// Returns the Zarr v2 JSON of the equivalent codec, or "" if there is none.
std::string v2_text(const Filter& filter) {
  const auto with = [&](std::string_view id, std::string_view setting, int fallback) {
    return fmt::format(R"({{"id":"{}","{}":{}}})", id, setting, value_of(filter, 0, fallback));
  };
  switch (filter.id) {
    case H5Z_FILTER_DEFLATE: return with("zlib", "level", 6);
    case H5Z_FILTER_SHUFFLE: return with("shuffle", "elementsize", 0);
    case H5Z_FILTER_FLETCHER32: return R"({"id":"fletcher32"})";
    case bzip2_filter: return with("bz2", "level", 9);
    case zstd_filter: return with("zstd", "level", 3);
    case blosc_filter: return blosc_text(filter);
    default: return "";
  }
}

}  // namespace

std::vector<Filter> filters_of(hid_t creation_properties) {
  constexpr std::string_view reading = "read the filters";
  std::vector<Filter> filters;
  for (int i = 0; i < check(H5Pget_nfilters(creation_properties), reading); ++i) {
    std::array<char, 64> name{};
    std::vector<unsigned> values(16);
    std::size_t count = values.size();
    const H5Z_filter_t id = check(H5Pget_filter2(creation_properties, i, nullptr, &count,
                                                 values.data(), name.size(), name.data(), nullptr),
                                  reading);
    values.resize(std::min(count, values.size()));
    filters.push_back({id, name.data(), std::move(values)});
  }
  return filters;
}

bool have_codecs(const std::vector<Filter>& filters) {
  // HDF5's shuffle accepts input that is not a whole number of elements, but Zarr's does not.
  int added_bytes = 0;
  bool compressed = false;
  for (const Filter& filter : filters) {
    if (changes_nothing(filter)) continue;
    if (filter.id == H5Z_FILTER_SHUFFLE) {
      const int size = value_of(filter, 0, 0);
      if (size <= 0 || compressed || added_bytes % size != 0) return false;
    } else if (filter.id == H5Z_FILTER_FLETCHER32) {
      added_bytes += 4;
    } else if (filter.id == lzf_filter || !v2_text(filter).empty()) {
      compressed = true;
    } else {
      return false;
    }
  }
  return true;
}

unsigned effective_mask(const std::vector<Filter>& filters, unsigned mask) {
  unsigned effective = 0;
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if (!changes_nothing(filters[i])) effective |= mask & (1U << i);
  }
  return effective;
}

void add_codecs(ChainBuilder& builder, const std::vector<Filter>& filters, unsigned mask) {
  for (std::size_t i = 0; i < filters.size(); ++i) {
    if ((mask >> i & 1U) != 0 || changes_nothing(filters[i])) continue;
    if (filters[i].id == lzf_filter) {
      builder.add({"lzf"}, std::make_shared<const Lzf>());
    } else {
      const JsonCursor codec = JsonCursor::parse(v2_text(filters[i]));
      builder.add(codec, codec["id"].string(), codec, Dialect::v2);
    }
  }
}

}  // namespace omnizarr::hdf5
