#include "zarr/foreign/netcdf3/header.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <span>
#include <utility>

#include "core/bytes.hpp"
#include "core/data_type.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace omnizarr::netcdf3 {
namespace {

constexpr std::uint64_t greatest_offset = std::uint64_t{1} << 62;

enum class ListTag : std::uint32_t { dimensions = 10, variables = 11, attributes = 12 };

std::uint64_t padded_to_word(std::uint64_t size) { return (size + 3) / 4 * 4; }

/// Returns `start + count * size`, provided that a file can be that long.
std::uint64_t checked_extent(std::uint64_t start, std::uint64_t count, std::uint64_t size) {
  if (start > greatest_offset || (size != 0 && count > (greatest_offset - start) / size))
    fail(Errc::invalid_metadata, "the values would end beyond 2^62 bytes");
  return start + count * size;
}

class HeaderParser {
 public:
  explicit HeaderParser(const Blob& file) : file_(file) {}

  Header parse() {
    const std::string_view signature = take(4);
    if (!has_signature(signature)) refuse("found no signature");
    header_.version = static_cast<unsigned char>(signature[3]);
    header_.records = count();
    for (std::uint64_t left = list_length(ListTag::dimensions); left != 0; --left) {
      Dimension& dimension = header_.dimensions.emplace_back(Dimension{name()});
      dimension.length = count();
      dimension.is_unlimited = dimension.length == 0;
    }
    header_.attributes = attributes();
    for (std::uint64_t left = list_length(ListTag::variables); left != 0; --left) {
      Variable& variable = header_.variables.emplace_back(Variable{name()});
      with_step("variable " + quote_json(variable.name), [&] { describe(variable); });
    }
    measure_records();
    require_no_overlap();
    sort_variables();
    return std::move(header_);
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail(Errc::invalid_metadata, "{}, before byte {}", cause, position_);
  }

  /// The result is valid until the next call. The header does not state its own length, so it is
  /// fetched in pieces that double.
  std::string_view take(std::uint64_t length) {
    constexpr std::uint64_t first_piece = std::uint64_t{64} << 10;
    if (length > file_.size() - position_) {
      fail(Errc::invalid_metadata, "the file ends at byte {}, within its header", file_.size());
    }
    const std::uint64_t end = position_ + length;
    if (end > max_header_bytes) fail(Errc::limit_exceeded, "it exceeds the limit of 64 MiB");
    if (const std::uint64_t held = fetched_.size(); end > held) {
      fetched_.resize(
          std::min({std::max({end, 2 * held, first_piece}), file_.size(), max_header_bytes}));
      file_.read_into(held, std::as_writable_bytes(std::span(fetched_)).subspan(held));
    }
    return std::string_view(fetched_).substr(std::exchange(position_, end), length);
  }

  std::string_view take_padded(std::uint64_t items, std::uint64_t item_size) {
    const std::uint64_t length = checked_extent(0, items, item_size);
    return take(padded_to_word(length)).substr(0, length);
  }

  std::uint64_t number(bool is_wide) {
    const std::byte* bytes = as_bytes(take(is_wide ? 8 : 4)).data();
    return is_wide ? load_be<std::uint64_t>(bytes) : load_be<std::uint32_t>(bytes);
  }

  std::uint64_t count() { return number(header_.version == 5); }
  std::string name() { return decoded_text(take_padded(count(), 1)); }

  std::uint64_t list_length(ListTag expected) {
    const std::uint64_t tag = number(false);
    const std::uint64_t length = count();
    const auto wanted = static_cast<std::uint32_t>(expected);
    if (tag != wanted && (tag != 0 || length != 0))
      refuse(fmt::format("found a list with the tag {}, expected {}", tag, wanted));
    return length;
  }

  DataType data_type() {
    static const auto types = std::to_array(
        {DataType::parse("int8"), DataType::parse("S1"), DataType::parse("int16"),
         DataType::parse("int32"), DataType::parse("float32"), DataType::parse("float64"),
         DataType::parse("uint8"), DataType::parse("uint16"), DataType::parse("uint32"),
         DataType::parse("int64"), DataType::parse("uint64")});
    const std::uint64_t code = number(false);
    if (code == 0 || code > types.size())
      refuse(fmt::format("found the type {}, expected 1 to {}", code, types.size()));
    return types[code - 1];
  }

  std::vector<Attribute> attributes() {
    std::vector<Attribute> all;
    std::set<std::string> names;
    for (std::uint64_t left = list_length(ListTag::attributes); left != 0; --left) {
      Attribute& attribute = all.emplace_back(Attribute{name(), data_type()});
      if (!names.insert(attribute.name).second)
        refuse(fmt::format("found the attribute {} twice", quote_json(attribute.name)));
      const std::uint64_t items = count();
      attribute.values = take_padded(items, attribute.type.size());
      ByteOrder::big_endian(attribute.type)
          .apply(reinterpret_cast<std::byte*>(attribute.values.data()), items,
                 attribute.type.size());
    }
    return all;
  }

  void describe(Variable& variable) {
    std::uint64_t elements = 1;
    for (std::uint64_t left = count(); left != 0; --left) {
      const std::uint64_t id = count();
      if (id >= header_.dimensions.size()) {
        refuse(fmt::format("found the dimension number {}, but there are {} dimensions", id,
                           header_.dimensions.size()));
      }
      const Dimension& dimension = header_.dimensions[id];
      if (!dimension.is_unlimited) {
        elements = checked_extent(0, elements, dimension.length);
      } else if (variable.dimensions.empty()) {
        variable.has_records = true;
      } else {
        refuse("the unlimited dimension " + quote_json(dimension.name) + " is not its first");
      }
      variable.dimensions.push_back(id);
    }
    variable.attributes = attributes();
    variable.type = data_type();
    count();  // The stated size is redundant, and too narrow for a variable of 4 GiB.
    variable.offset = number(header_.version != 1);
    variable.size = checked_extent(0, elements, variable.type.size());
    checked_extent(variable.offset, 1, variable.size);
  }

  void measure_records() {
    std::uint64_t variables = 0;
    std::uint64_t unpadded = 0;
    for (const Variable& variable : header_.variables) {
      if (!variable.has_records) continue;
      ++variables;
      unpadded = variable.size;
      header_.record_size = checked_extent(header_.record_size, 1, padded_to_word(variable.size));
      records_offset_ = std::min(records_offset_, variable.offset);
    }
    // The records of a lone variable have no padding.
    if (variables == 1) header_.record_size = unpadded;
    // A writer that cannot seek back states all ones, and leaves the count to the file's size.
    const std::uint64_t streaming = header_.version == 5
                                        ? std::numeric_limits<std::uint64_t>::max()
                                        : std::numeric_limits<std::uint32_t>::max();
    if (variables == 0) {
      header_.records = 0;
    } else if (header_.records == streaming) {
      const std::uint64_t stored = file_.size() - std::min(file_.size(), records_offset_);
      header_.records = stored / header_.record_size;
    }
    checked_extent(records_offset_, header_.records, header_.record_size);
    for (Dimension& dimension : header_.dimensions) {
      if (dimension.is_unlimited) dimension.length = header_.records;
    }
  }

  /// The format has no checksum, but damage to a length, type or offset tends to show as overlap.
  void require_no_overlap() {
    std::ranges::stable_sort(header_.variables, {}, &Variable::offset);
    std::uint64_t first_end = position_;
    std::uint64_t last_end = position_;
    for (const Variable& variable : header_.variables) {
      if (header_.end_of(variable) == 0) continue;
      const std::uint64_t end = variable.offset + variable.size;
      const bool fits = variable.has_records ? variable.offset >= first_end &&
                                                   end <= records_offset_ + header_.record_size
                                             : variable.offset >= last_end;
      if (!fits) {
        fail(Errc::invalid_metadata,
             "the values of {}, at byte {}, overlap another part of the file",
             quote_json(variable.name), variable.offset);
      }
      first_end = end;
      last_end = std::max(last_end, header_.end_of(variable));
    }
  }

  void sort_variables() {
    std::ranges::sort(header_.variables, {}, &Variable::name);
    const auto twice = std::ranges::adjacent_find(header_.variables, {}, &Variable::name);
    if (twice != header_.variables.end())
      fail(Errc::invalid_metadata, "found the variable {} twice", quote_json(twice->name));
  }

  const Blob& file_;
  std::string fetched_;
  std::uint64_t position_ = 0;
  std::uint64_t records_offset_ = greatest_offset;
  Header header_;
};

}  // namespace

std::uint64_t Header::end_of(const Variable& variable) const {
  if (!variable.has_records) return variable.offset + variable.size;
  return records == 0 ? 0 : variable.offset + (records - 1) * record_size + variable.size;
}

bool has_signature(std::string_view head) {
  return head.starts_with("CDF\1") || head.starts_with("CDF\2") || head.starts_with("CDF\5");
}

Header read_header(const Blob& file) {
  return with_step("netCDF-3 header", [&] { return HeaderParser(file).parse(); });
}

std::string decoded_text(std::string_view bytes) {
  bytes = bytes.substr(0, bytes.find_last_not_of('\0') + 1);
  if (is_utf8(bytes)) return std::string(bytes);
  std::u32string codes;
  for (const char byte : bytes) codes.push_back(static_cast<unsigned char>(byte));
  return to_utf8(codes);
}

}  // namespace omnizarr::netcdf3
