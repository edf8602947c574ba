#pragma once

#include <concepts>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "omnizarr/context.hpp"
#include "omnizarr/data_type.hpp"

namespace omnizarr {

/// How a node is stored. Only v2 and v3 are written. Later releases may add formats.
enum class Format { v2 = 2, v3 = 3, v3_draft = 100, n5 = 101, hdf5 = 102 };

enum class Mode { read, read_write };

/// Whether elements may change type between the array and the caller's memory.
enum class Cast {
  none,     ///< A different type is Errc::invalid_argument.
  exact,    ///< A number that would change is Errc::out_of_range.
  nearest,  ///< Numbers are rounded, ties to even. One beyond the range is Errc::out_of_range.
};

/// A name, or none, per axis.
using DimensionNames = std::vector<std::optional<std::string>>;

/// A new array's fill value: a number, a bool, or text as in the metadata, where quotes may be left
/// out: "NaN", "0x7fc00001", "[1, 2]". Empty text means zero, false or the empty string.
class FillValue {
 public:
  FillValue() = default;
  FillValue(std::string text) : text_(std::move(text)) {}
  FillValue(const char* text) : text_(text) {}
  FillValue(double number);
  template <std::integral T>
  FillValue(T number)
      : text_(!std::same_as<T, bool> ? std::to_string(number)
              : number != 0          ? "true"
                                     : "false") {}

  const std::string& text() const noexcept { return text_; }

 private:
  std::string text_;
};

struct OpenOptions {
  Mode mode = Mode::read;
  /// Refuse the quirks that the spec forbids, in place of reading and recording them.
  bool strict = false;
  /// Sync each file and its folder when writing.
  bool durable = false;
  /// In Mode::read, take a group's members from its consolidated metadata, if it has any.
  bool consolidated = true;
  Context context{};
};

struct ArrayOptions {
  Shape shape{};
  DataType data_type{};
  /// The unit of reading. Advised if empty.
  Shape chunks{};
  /// The unit of storage, a multiple of `chunks` (v3 only). Empty for no sharding.
  Shape shards{};
  /// In encoding order, each as "name", "name:setting=value,..." or a JSON object; for example
  /// {"blosc:cname=zstd,clevel=3", "crc32c"}. The array-to-bytes codec is supplied if left out.
  /// {"none"} stores chunks uncompressed. Empty means zstd in v3 and Blosc lz4 in v2.
  std::vector<std::string> codecs{};
  FillValue fill_value{};
  DimensionNames dimension_names{};
  /// By default that of the group above, or else v3.
  std::optional<Format> format{};
  /// '/' or '.' between the numbers of a chunk's key. By default '/' in v3 and '.' in v2.
  std::optional<char> separator{};
  /// A whole `.zarray` or `zarr.json`, in place of all the members above.
  std::string metadata{};
  /// Replace an array or group that is there. Anything else is never replaced.
  bool overwrite = false;
  bool durable = false;
  /// Ignored by Group::create_array, which passes on its own.
  Context context{};
};

struct GroupOptions {
  /// By default that of the group above, or else v3.
  std::optional<Format> format{};
  /// Replace an array or group that is there. Anything else is never replaced.
  bool overwrite = false;
  bool durable = false;
  /// Ignored by Group::create_group, which passes on its own.
  Context context{};
};

struct ReadOptions {
  Cast cast = Cast::none;
  std::stop_token stop{};  ///< Checked between chunks; a request throws Errc::cancelled.
};

struct WriteOptions {
  Cast cast = Cast::none;
  /// Store chunks that hold only the fill value, which are otherwise left absent.
  bool store_fill_chunks = false;
  std::stop_token stop{};  ///< Checked between chunks; a request throws Errc::cancelled.
};

}  // namespace omnizarr
