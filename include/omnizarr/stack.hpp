#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "omnizarr/group.hpp"

namespace omnizarr {

/// One subject's items.
struct StackRow {
  std::string name{};
  DataType data_type{};
  std::uint64_t length = 0;
  /// Fills `out`, a packed row of `data_type`, with the items from `start` on. Several rows are
  /// read at once, on different threads.
  std::function<void(std::uint64_t start, const ArrayView& out)> read{};
  /// Where it comes from, as messages show it. By default its name.
  std::string source{};
};

struct StackOptions {
  /// By default that of the rows, which must then agree. A floating type takes the nearest value,
  /// any other only the exact one; a value that does not fit is Errc::out_of_range.
  std::optional<DataType> data_type{};
  /// For a stripe of columns and its encoding. A stripe has one column at least.
  std::uint64_t memory_bytes = std::uint64_t{256} << 20;
  /// The decoded size of a chunk, which always spans all rows.
  std::uint64_t chunk_bytes = std::uint64_t{2} << 20;
  /// As ArrayOptions::codecs, but empty means byte shuffling and zstd, through Blosc.
  std::vector<std::string> codecs{};
  /// By default that of the group above, or else v3.
  std::optional<Format> format{};
  /// Replace an array or group that is there. Anything else is never replaced.
  bool overwrite = false;
  bool durable = false;
  /// Called after each stripe, with the bytes stored so far and in all, before encoding.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  Context context{};
};

/// Creates a group with the matrix `values`, whose axes are "subject" and "item", and the string
/// array `names`. It appears only when it is complete.
Group stack(const std::string& path, const std::vector<StackRow>& rows,
            const StackOptions& options = {});

}  // namespace omnizarr
