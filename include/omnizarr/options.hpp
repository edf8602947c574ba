#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "omnizarr/context.hpp"
#include "omnizarr/data_type.hpp"
#include "omnizarr/export.hpp"

namespace omnizarr {

/// The format of a stored array or group. omnizarr writes only v2 and v3. Later releases may add
/// formats.
enum class Format { v2 = 2, v3 = 3, v3_draft = 100, n5 = 101, hdf5 = 102, netcdf3 = 103 };

enum class Mode { read, read_write };

/// Whether elements may change type between the array and the caller's memory. A cast converts:
/// - any number to any other, except a complex number to a real one;
/// - a datetime or a timedelta to and from a number, which is its count of units;
/// - a datetime to a datetime of another unit, and likewise a timedelta. NaT stays NaT. As in
///   NumPy, a datetime's years and months are those of the calendar, a timedelta's have their mean
///   length, and units whose ratio exceeds 63 bits cannot be converted;
/// - a string of fixed length to and from std::string or another such type. The zeros that pad it
///   are dropped, and UTF-32 becomes UTF-8. A string is never cut: one that is too long, ends in a
///   zero, or is not valid Unicode where that is needed, throws Errc::out_of_range.
enum class Cast {
  none,   ///< A different type throws Errc::invalid_argument.
  exact,  ///< A number that the conversion would change throws Errc::out_of_range.
  /// Numbers are rounded, ties to even. A number outside the type's range throws
  /// Errc::out_of_range.
  nearest,
};

/// One optional name per axis.
using DimensionNames = std::vector<std::optional<std::string>>;

/// A new array's fill value: a number, a bool, or text as it is written in the metadata, such as
/// "NaN", "0x7fc00001" or "[1, 2]". The JSON quotes around a string are optional. Empty text means
/// zero, false or the empty string.
class OMNIZARR_EXPORT FillValue {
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
  /// Reject the quirks (see Quirk) that the spec forbids, instead of accepting and recording them.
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
  /// The chunk shape, which is the unit of reading. If it is empty, omnizarr chooses one as
  /// advise() does.
  Shape chunks{};
  /// The shard shape, which is the unit of storage and a multiple of `chunks` (v3 only). Leave it
  /// empty for no sharding.
  Shape shards{};
  /// The codecs in encoding order, each as "name", "name:setting=value,..." or a JSON object; for
  /// example {"blosc:cname=zstd,clevel=3", "crc32c"}. The array-to-bytes codec is added if omitted.
  /// {"none"} stores chunks uncompressed. An empty list means zstd in v3 and Blosc lz4 in v2.
  std::vector<std::string> codecs{};
  FillValue fill_value{};
  DimensionNames dimension_names{};
  /// The default is the format of the parent group, or v3 if there is none.
  std::optional<Format> format{};
  /// The separator in chunk keys, '/' or '.'. The default is '/' in v3 and '.' in v2.
  std::optional<char> separator{};
  /// The text of a complete `.zarray` or `zarr.json`, used instead of all the members above.
  std::string metadata{};
  /// Replace an existing array or group at the path. Anything else is never replaced.
  bool overwrite = false;
  bool durable = false;
  /// Group::create_array ignores this member and uses the group's own Context.
  Context context{};
};

struct GroupOptions {
  /// The default is the format of the parent group, or v3 if there is none.
  std::optional<Format> format{};
  /// Replace an existing array or group at the path. Anything else is never replaced.
  bool overwrite = false;
  bool durable = false;
  /// Group::create_group ignores this member and uses the group's own Context.
  Context context{};
};

struct ReadOptions {
  Cast cast = Cast::none;
  std::stop_token stop{};  ///< A stop request ends the call promptly with Errc::cancelled.
  /// Receives the bytes done and the total, which is the number of selected elements times the size
  /// of the array's data type. Progress advances chunk by chunk, within a shard too, and absent and
  /// cached chunks count like any other. The first call has `done` 0, and each later call has a
  /// greater one. Only the last call of a read that succeeds has `done` equal to `total`.
  ///
  /// It is called from any of the read's threads, one call at a time, and never after the read has
  /// returned. The other threads do not wait for it, so one call may cover many chunks. If it
  /// throws, the read stops and throws that exception.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  /// Reads one field of each record instead of the whole record: {"depth"}, or {"position", "x"}
  /// for a field of a nested record. The elements then have the field's type, to which `cast`
  /// applies. As in NumPy, the shape of a subarray field is appended to the selection's shape.
  /// Writes always take whole records.
  std::vector<std::string> field{};
};

struct WriteOptions {
  Cast cast = Cast::none;
  /// Store chunks that hold only the fill value, which are otherwise left absent.
  bool store_fill_chunks = false;
  std::stop_token stop{};  ///< A stop request ends the call promptly with Errc::cancelled.
  /// Works like ReadOptions::progress. An inner chunk of a shard counts once it is encoded, and the
  /// last call comes when all chunks are stored; in Array::append, that is before the shape
  /// changes. The callback must not change the array. A BufferedWriter ignores this member.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  /// A shard stays in memory until it is stored. This limits the shards that the call works on at
  /// once, by their decoded size, but always allows two. The threads share the inner chunks of
  /// those shards. A BufferedWriter has a limit of its own, and ignores this member.
  std::uint64_t shard_memory_bytes = std::uint64_t{256} << 20;
};

}  // namespace omnizarr
