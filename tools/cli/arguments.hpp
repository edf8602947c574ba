// Values that several commands take. A bad one is Errc::invalid_argument, and names the option.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "omnizarr/options.hpp"
#include "tools/cli/command_line.hpp"
#include "zarr/ops/common/crew.hpp"

namespace omnizarr::cli {

/// A list of numbers, as parse_list takes it, or "64x64". An empty text gives an empty shape.
Shape parse_shape(const std::string& text, std::string_view option);
/// "1000", "64KiB", "1.5GiB" or "2MB".
std::uint64_t parse_size(const std::string& text, std::string_view option);

/// The processes that share a command: the ranks of an MPI job, or else the runs with --part.
class SharedWork {
 public:
  /// With `ranks`, there is no --part.
  void declare(Command& command, Crew* ranks, const std::string& part_help);
  std::optional<WorkPart> part() const;
  bool is_shared() const { return ranks_ != nullptr || part_; }
  Crew& crew();

 private:
  Crew* ranks_ = nullptr;
  std::optional<std::string> part_;
  std::optional<LoneCrew> lone_;
};

/// The options that say how a new array is stored.
struct LayoutArguments {
  std::optional<std::uint64_t> format;
  std::string chunks;
  std::string shards;
  std::vector<std::string> codecs;
  std::string separator;

  void declare(Command& command);
  bool any_given() const;
  /// Options with these members set, and no others.
  ArrayOptions parse() const;
};

}  // namespace omnizarr::cli
