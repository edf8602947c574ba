// Values that several commands take. A bad value throws Errc::invalid_argument, naming the option.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "omnizarr/options.hpp"
#include "omnizarr/work_part.hpp"
#include "tools/cli/command_line.hpp"

namespace omnizarr::cli {

/// A list of numbers, as parse_list takes it, or "64x64". An empty text gives an empty shape.
Shape parse_shape(const std::string& text, std::string_view option);
/// "1000", "64KiB", "1.5GiB" or "2MB".
std::uint64_t parse_size(const std::string& text, std::string_view option);

/// The value of --part, which is "K/N", or std::nullopt if the option was not given.
std::optional<WorkPart> parse_part(const std::optional<std::string>& text);

/// The options that say how a new array is stored.
struct LayoutArguments {
  std::optional<std::uint64_t> format;
  std::string chunks;
  std::string shards;
  std::vector<std::string> codecs;
  std::string separator;

  void declare(Command& command);
  bool any_given() const;
  /// Returns options in which only these members are set.
  ArrayOptions parse() const;
};

}  // namespace omnizarr::cli
