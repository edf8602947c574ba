// The table of the quirks that omnizarr accepts, and the log of those that it has met.
#pragma once

#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "omnizarr/error.hpp"
#include "omnizarr/quirk.hpp"

namespace omnizarr {

enum class QuirkId {
  json_bare_nan,
  json_byte_order_mark,
  scalar_for_list,
  null_member,
  v2_extra_member,
  v2_missing_member,
  empty_filters,
  zero_chunk_length,
  fill_float_for_int,
  fill_quoted_number,
  fill_in_list,
  fill_int_for_bool,
  fill_zero_for_text,
  fill_real_for_complex,
  fill_other_spelling,
  fill_missing,
  fill_out_of_range,
  one_byte_order,
  julia_complex,
  unregistered_data_type,
  raw_compressor,
  codec_quoted_number,
  codec_extra_member,
  codec_odd_setting,
  endian_codec,
  transpose_letter,
  no_bytes_codec,
  gzip_holds_zlib,
  blosc_trailing_bytes,
  short_edge_chunk,
  shard_empty_marker,
  separator_mismatch,
  n5_bare_lz4,
  zip_top_folder,
  zip_duplicate_entry,
  implicit_group,
  stray_file,
  fill_plain_text,
  object_as_json,
};

enum class Forbidden { no, in_v3, yes };

struct QuirkKind {
  QuirkId id;
  std::string_view name;
  Forbidden forbidden;
  std::string_view form;     ///< What the file looks like.
  std::string_view reading;  ///< How it is read.
  std::string_view writers;  ///< Who is known to write it.
};

/// The rows are in the order of QuirkId.
std::span<const QuirkKind> quirk_kinds();
const QuirkKind& quirk_kind(QuirkId id);

/// The quirks met in one array or group. Any thread may call any member.
class QuirkLog {
 public:
  QuirkLog(bool strict, bool v3) : strict_(strict), v3_(v3) {}

  /// Records a quirk. `found` describes what the file holds. In strict mode, a forbidden quirk
  /// throws an Error with the code `refusal` instead.
  void note(QuirkId id, std::string_view found, std::string_view key, std::string_view pointer = {},
            Errc refusal = Errc::invalid_metadata);

  /// Adds the entries of another log.
  void merge(const std::vector<Quirk>& others);

  bool contains(QuirkId id) const;
  /// One entry per kind, in the order first met.
  std::vector<Quirk> entries() const;

 private:
  const bool strict_;
  const bool v3_;
  mutable std::mutex mutex_;
  std::vector<Quirk> entries_;
};

}  // namespace omnizarr
