#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "omnizarr/export.hpp"
#include "omnizarr/group.hpp"

namespace omnizarr {

/// One row of the matrix that stack() builds, which holds the items of one subject.
struct StackRow {
  std::string name{};
  DataType data_type{};
  std::uint64_t length = 0;
  /// Fills `out`, a contiguous row of `data_type`, with the items from position `start` on. Several
  /// rows are read at once, on different threads.
  std::function<void(std::uint64_t start, const ArrayView& out)> read{};
  /// Where the row comes from, as it appears in messages. The default is `name`.
  std::string source{};
};

struct StackOptions {
  /// The matrix's data type. The default is the type of the rows, which must then all be the same.
  /// Values are rounded to the nearest for a floating-point type, and must convert exactly for any
  /// other. A value that does not fit throws Errc::out_of_range.
  std::optional<DataType> data_type{};
  /// The memory budget for holding and encoding one stripe, which is a run of columns that are read
  /// and written together. A stripe has at least one column.
  std::uint64_t memory_bytes = std::uint64_t{256} << 20;
  /// The decoded size of a chunk, which always spans all rows.
  std::uint64_t chunk_bytes = std::uint64_t{2} << 20;
  /// The codecs, written as for ArrayOptions::codecs. Here an empty list means Blosc with byte
  /// shuffling and zstd.
  std::vector<std::string> codecs{};
  /// The default is the format of the parent group, or v3 if there is none.
  std::optional<Format> format{};
  /// Replace an existing array or group at the path. Anything else is never replaced.
  bool overwrite = false;
  bool durable = false;
  /// Called after each stripe with the bytes stored so far and the total, both before encoding.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  Context context{};
  std::stop_token stop{};  ///< Checked between chunks; a stop request throws Errc::cancelled.
};

/// Creates a group with the matrix `values`, whose axes are "subject" and "item", and the string
/// array `names`. The group appears only when it is complete.
OMNIZARR_EXPORT Group stack(const std::string& path, const std::vector<StackRow>& rows,
                            const StackOptions& options = {});

}  // namespace omnizarr
