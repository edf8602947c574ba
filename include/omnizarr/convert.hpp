#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "omnizarr/options.hpp"
#include "omnizarr/quirk.hpp"
#include "omnizarr/work_part.hpp"

namespace omnizarr {

/// What is left empty stays as it is in the source. In a hierarchy, `chunks` and `shards` apply to
/// the arrays of their rank, and `data_type` to the arrays of numbers that are not coordinates.
struct ConvertOptions {
  /// By default that of the group which the destination is in; or else v2 for a v2 source that is
  /// to have no shards, and v3 for any other.
  std::optional<Format> format{};
  Shape chunks{};
  /// An empty shape takes the sharding away.
  std::optional<Shape> shards{};
  /// As ArrayOptions::codecs.
  std::vector<std::string> codecs{};
  std::optional<char> separator{};
  std::optional<DataType> data_type{};
  Cast cast = Cast::exact;
  /// Keep the source's codecs even where other implementations cannot read them.
  bool keep_codecs = false;

  /// The most bytes of elements and chunks held at once. A conversion that cannot be done in them
  /// is Errc::limit_exceeded, before anything is written.
  std::uint64_t memory_bytes = std::uint64_t{512} << 20;
  /// Replace an array or group at the destination, unless that would harm the source.
  bool overwrite = false;
  /// Go on from where the same conversion was killed, cancelled or stopped by an I/O failure.
  bool resume = false;
  /// Compare every element with the source before the destination appears.
  bool verify = false;
  /// Plan and report, but write nothing.
  bool dry_run = false;
  bool durable = false;
  /// Store only this part's share of the chunks, and publish nothing. All parts are given the same
  /// source, destination and layout.
  std::optional<WorkPart> part{};
  /// Store no chunk, but publish what the parts have stored. Throws Errc::not_found, naming those
  /// that are not done, unless all are.
  bool finish_parts = false;
  /// Is told the bytes done and their total, from any thread, one call at a time.
  std::function<void(std::uint64_t done, std::uint64_t total)> progress{};
  std::stop_token stop{};  ///< Checked between chunks; a request throws Errc::cancelled.
  Context context{};
};

struct ConvertedArray {
  /// Later releases may add methods.
  enum class Method {
    metadata_only,  ///< The chunks stay where they are.
    copy,           ///< Chunks are checked, and copied still encoded.
    recode,         ///< Elements are decoded and encoded again.
    spill,          ///< The same in two passes, through a temporary store.
  };

  std::string path{};      ///< Below the source; "" is the source itself.
  std::string metadata{};  ///< The new `.zarray` or `zarr.json`.
  Method method = Method::recode;
  /// How often the plan decodes a chunk of the source, on average.
  double reads_per_chunk = 0;
  /// Of the chunks that this call stored; in a shard, each inner chunk counts.
  std::uint64_t chunks_copied = 0;
  std::uint64_t chunks_encoded = 0;
};

/// Something that was dropped, that was changed unasked, or that not every reader takes.
struct ConvertWarning {
  std::string path{};  ///< Below the source.
  std::string message{};
};

struct ConvertReport {
  std::vector<ConvertedArray> arrays{};
  std::vector<ConvertWarning> warnings{};
  /// Those of the source.
  std::vector<Quirk> quirks{};
};

/// Copies an array or a whole hierarchy, in any format that can be read, to a new folder, zip
/// file or s3:// URL. The destination appears whole or not at all. Paths that overlap are
/// Errc::invalid_argument. Nobody may be writing to the source meanwhile.
ConvertReport convert(const std::string& source, const std::string& destination,
                      const ConvertOptions& options = {});

/// Turns a v2 array or hierarchy into v3 by replacing its metadata, and touches no chunk. Throws
/// Errc::unsupported, having changed nothing, if that cannot be done for every array. Options that
/// ask for another layout are Errc::invalid_argument. If it is interrupted, call it again.
ConvertReport convert_in_place(const std::string& path, const ConvertOptions& options = {});

}  // namespace omnizarr
