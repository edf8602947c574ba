#include "conformance/catalogue/reference_encoder.hpp"

#include <algorithm>

#include "conformance/catalogue/stream_codecs.hpp"
#include "core/data_type.hpp"

namespace omnizarr::conformance {
namespace {

constexpr std::uint64_t absent = ~std::uint64_t{0};

struct Cell {
  Element bytes;
  bool written;
};

struct Chunk {
  DataType type;
  Dims shape;
  std::vector<Cell> cells{};

  const Cell& at(const Dims& index) const { return cells[ravel(index, shape)]; }
  bool is_absent() const { return std::ranges::none_of(cells, &Cell::written); }
};

/// An extension's name without "numcodecs.", and its configuration.
struct Named {
  std::string name;
  JsonCursor settings;
};

Named named(const JsonCursor& extension) {
  const JsonCursor none = extension.replaced_by("{}");
  if (extension.is_string()) return {extension.string(), none};
  if (extension["id"].exists()) return {extension["id"].string(), extension};
  const std::string name = extension["name"].string();
  const JsonCursor settings = extension["configuration"];
  return {name.substr(name.find('.') + 1), settings.exists() ? settings : none};
}

Chunk transposed(const Chunk& chunk, const Dims& order) {
  Chunk out{chunk.type, chunk.shape};
  for (std::size_t i = 0; i < order.size(); ++i) out.shape[i] = chunk.shape[order[i]];
  for_each_index(whole(out.shape), [&](const Dims& position) {
    Dims source = position;
    for (std::size_t i = 0; i < order.size(); ++i) source[order[i]] = position[i];
    out.cells.push_back(chunk.at(source));
  });
  return out;
}

Dims reshaped(const Dims& shape, const JsonCursor& entries) {
  Dims out;
  std::int64_t known = 1;
  for (const JsonCursor& entry : entries.items()) {
    std::int64_t length = entry.is_list() ? 1 : static_cast<std::int64_t>(entry.number());
    for (const std::int64_t axis : entry.is_list() ? entry.dims(0) : Dims{}) length *= shape[axis];
    known *= std::abs(length);
    out.push_back(length);
  }
  std::replace(out.begin(), out.end(), std::int64_t{-1}, product(shape) / known);
  return out;
}

std::string serialized(const Chunk& chunk, bool big_endian) {
  const bool has_lengths = chunk.type.is_variable_length();
  std::string bytes = has_lengths ? little_endian(chunk.cells.size(), 4) : "";
  for (const Cell& cell : chunk.cells) {
    if (has_lengths) bytes += little_endian(cell.bytes.size(), 4);
    bytes += big_endian ? byte_swapped(chunk.type, cell.bytes) : cell.bytes;
  }
  return bytes;
}

std::string n5_block_header(const Dims& shape) {
  const auto big_endian = [](std::uint64_t value, std::size_t size) {
    const std::string bytes = little_endian(value, size);
    return std::string(bytes.rbegin(), bytes.rend());
  };
  std::string header = big_endian(0, 2) + big_endian(shape.size(), 2);
  for (const std::int64_t length : shape) header += big_endian(length, 4);
  return header;
}

class Encoder {
 public:
  explicit Encoder(const Framing& framing) : framing_(framing) {}

  std::string v2(const JsonCursor& document, Chunk chunk) const {
    if (document["order"].is("F")) {
      chunk = transposed(chunk, reversed(identity_permutation(chunk.shape.size())));
    }
    std::string bytes = serialized(chunk, document["dtype"].text().find('>') != std::string::npos);
    std::vector<JsonCursor> codecs;
    if (document["filters"].is_list()) codecs = document["filters"].items();
    if (document["compressor"].is_object()) codecs.push_back(document["compressor"]);
    for (const JsonCursor& entry : codecs) {
      const Named codec = named(entry);
      if (!codec.name.starts_with("vlen-")) bytes = stream(codec, bytes, chunk.type);
    }
    return bytes;
  }

  std::string v3(const JsonCursor& codecs, Chunk chunk) const {
    std::string bytes;
    for (const JsonCursor& entry : codecs.items()) {
      const Named codec = named(entry);
      if (codec.name == "transpose") {
        chunk = transposed(chunk, codec.settings["order"].dims(0));
      } else if (codec.name == "reshape") {
        chunk.shape = reshaped(chunk.shape, codec.settings["shape"]);
      } else if (codec.name == "bytes" || codec.name.starts_with("vlen-")) {
        bytes = serialized(chunk, codec.settings["endian"].is("big"));
      } else if (codec.name == "sharding_indexed") {
        bytes = shard(codec.settings, chunk);
      } else if (codec.name == "n5_default") {
        bytes = n5_block_header(chunk.shape) + v3(codec.settings["codecs"], chunk);
      } else if (codec.name == "conditional") {
        bytes = conditional(codec.settings, bytes, chunk.type);
      } else {
        bytes = stream(codec, bytes, chunk.type);
      }
    }
    return bytes;
  }

 private:
  std::string stream(const Named& codec, const std::string& bytes, const DataType& type) const {
    const auto own = framing_.encoders.find(codec.name);
    if (own != framing_.encoders.end()) return own->second(bytes);
    return encode_stream(codec.name, codec.settings, bytes,
                         type.is_variable_length() ? 1 : type.size());
  }

  /// The first chunk gets every codec. From there the masks count down, so that they differ.
  std::string conditional(const JsonCursor& settings, std::string bytes,
                          const DataType& type) const {
    const std::vector<JsonCursor> codecs = settings["codecs"].items();
    const std::uint64_t mask = ~masks_made_++ % (std::uint64_t{1} << codecs.size());
    for (std::size_t bit = 0; bit < codecs.size(); ++bit) {
      if ((mask >> bit & 1U) != 0) bytes = stream(named(codecs[bit]), bytes, type);
    }
    const JsonCursor bits = settings["header_bits"];
    return little_endian(mask, bits.exists() ? bits.integer(8, 64) / 8 : (codecs.size() + 7) / 8) +
           bytes;
  }

  std::string shard(const JsonCursor& settings, const Chunk& chunk) const {
    const Dims inner = settings["chunk_shape"].dims(1);
    Dims grid = chunk.shape;
    for (std::size_t axis = 0; axis < grid.size(); ++axis) grid[axis] /= inner[axis];
    const std::int64_t count = product(grid);
    std::vector<std::uint64_t> index(2 * count, absent);
    const bool index_first = settings["index_location"].is("start");
    const std::size_t base = index_first ? shard_index(settings, grid, index).size() : 0;

    const std::string gap(framing_.gap, '\xAA');
    std::string body = gap;
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t slot = framing_.reverse_inner_chunks ? count - 1 - i : i;
      const Chunk part = inner_chunk(chunk, inner, unravel(slot, grid));
      if (part.is_absent()) continue;
      const std::string bytes = v3(settings["codecs"], part);
      std::size_t offset = framing_.share_equal_inner_chunks ? body.find(bytes) : std::string::npos;
      if (offset == std::string::npos) {
        offset = body.size();
        body += bytes + gap;
      }
      index[2 * slot] = base + offset;
      index[2 * slot + 1] = bytes.size();
    }
    if (framing_.edit_index) framing_.edit_index(index);
    const std::string encoded = shard_index(settings, grid, index);
    return index_first ? encoded + body : body + encoded;
  }

  static Chunk inner_chunk(const Chunk& shard, const Dims& shape, const Dims& position) {
    Ranges box;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      box.push_back({position[axis] * shape[axis], (position[axis] + 1) * shape[axis]});
    }
    Chunk part{shard.type, shape};
    for_each_index(box, [&](const Dims& index) { part.cells.push_back(shard.at(index)); });
    return part;
  }

  std::string shard_index(const JsonCursor& settings, const Dims& grid,
                          const std::vector<std::uint64_t>& entries) const {
    Chunk index{DataType::parse("uint64"), grid};
    index.shape.push_back(2);
    for (const std::uint64_t entry : entries)
      index.cells.push_back({little_endian(entry, 8), true});
    return v3(settings["index_codecs"], index);
  }

  const Framing& framing_;
  mutable std::uint64_t masks_made_ = 0;
};

struct Interval {
  std::int64_t number;
  Range range;
};

/// The chunks of an axis that overlap `wanted`. `lengths` is one length, or a rectilinear list.
std::vector<Interval> intervals(const JsonCursor& lengths, const Range& wanted) {
  std::vector<Interval> found;
  if (!lengths.is_list()) {
    const auto length = static_cast<std::int64_t>(lengths.number());
    for (std::int64_t n = wanted.start / length; n * length < wanted.stop; ++n) {
      found.push_back({n, {n * length, (n + 1) * length}});
    }
    return found;
  }
  std::int64_t start = 0;
  for (const JsonCursor& item : lengths.items()) {
    const Dims run = item.is_list() ? item.dims(1) : Dims{item.integer(1, 1000), 1};
    for (std::int64_t i = 0; i < run[1] && start < wanted.stop; ++i, start += run[0]) {
      found.push_back({static_cast<std::int64_t>(found.size()), {start, start + run[0]}});
    }
  }
  return found;
}

JsonCursor chunk_lengths(const JsonCursor& document) {
  if (document["chunks"].exists()) return document["chunks"];
  const Named grid = named(document["chunk_grid"]);
  return grid.settings[grid.name == "regular" ? "chunk_shape" : "chunk_shapes"];
}

std::string chunk_key(const JsonCursor& document, const Dims& numbers) {
  const bool is_v2 = document["chunks"].exists();
  const Named encoding = is_v2 ? Named{"v2", document} : named(document["chunk_key_encoding"]);
  const JsonCursor stated = encoding.settings[is_v2 ? "dimension_separator" : "separator"];
  const bool has_prefix = encoding.name == "default";
  const std::string separator = stated.exists() ? stated.string() : has_prefix ? "/" : ".";
  std::string key = has_prefix ? "c" : "";
  for (const std::int64_t number : numbers) {
    key += (key.empty() ? "" : separator) + std::to_string(number);
  }
  return key.empty() ? "0" : key;
}

Chunk cut_chunk(const Content& content, const Ranges& array, const Ranges& box) {
  Chunk chunk{content.type, shape_of(box)};
  for_each_index(box, [&](const Dims& index) {
    const bool inside = contains(array, index);
    const std::optional<Element> element = inside ? content.element(index) : std::nullopt;
    chunk.cells.push_back(
        {element.value_or(inside ? content.fill : content.padding), element.has_value()});
  });
  return chunk;
}

}  // namespace

Files encode_chunks(const JsonCursor& document, const Content& content, const Framing& framing) {
  std::vector<std::vector<Interval>> axes;
  Dims counts;
  for (const JsonCursor& lengths : chunk_lengths(document).items()) {
    axes.push_back(intervals(lengths, content.box[axes.size()]));
    counts.push_back(static_cast<std::int64_t>(axes.back().size()));
  }
  const Ranges array = whole(document["shape"].dims(0));
  const Encoder encoder(framing);
  Files files;
  for_each_index(whole(counts), [&](const Dims& position) {
    Dims numbers;
    Ranges box;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      numbers.push_back(axes[axis][position[axis]].number);
      box.push_back(axes[axis][position[axis]].range);
    }
    const Chunk chunk = cut_chunk(content, array, box);
    if (chunk.is_absent() && !framing.store_empty_shards) return;
    files[chunk_key(document, numbers)] = document["chunks"].exists()
                                              ? encoder.v2(document, chunk)
                                              : encoder.v3(document["codecs"], chunk);
  });
  return files;
}

Element byte_swapped(const DataType& type, Element element) {
  if (type.kind() == Kind::structured) {
    Element record;
    for (const DataType::Field& field : type.fields()) {
      for (std::size_t i = 0; i < field_size(field) / field.type.size(); ++i) {
        record += byte_swapped(field.type, element.substr(record.size(), field.type.size()));
      }
    }
    return record;
  }
  const NumberFormat* number = number_format(type);
  const auto word = static_cast<std::ptrdiff_t>(number != nullptr                   ? number->size()
                                                : type.kind() == Kind::fixed_string ? 4
                                                                                    : 1);
  for (auto at = element.begin(); at != element.end(); at += word) std::reverse(at, at + word);
  return element;
}

}  // namespace omnizarr::conformance
