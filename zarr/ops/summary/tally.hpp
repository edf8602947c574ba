// Counting elements towards a ValueSummary.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "omnizarr/summary.hpp"

namespace omnizarr {

/// What the bits of an array's elements stand for.
struct ElementMeaning {
  /// A boolean, real or time type, of the size of the array's own.
  DataType type;
  /// The elements that are missing, besides NaN and NaT.
  std::vector<std::string> missing{};
};

/// One thread at a time may use a Tally. The result is the same however the elements are ordered,
/// and however they are divided among tallies.
class Tally {
 public:
  virtual ~Tally() = default;

  /// Takes packed elements, which are aligned.
  virtual void add(std::span<const std::byte> elements) = 0;
  virtual void add_repeated(const std::byte* element, std::uint64_t times) = 0;
  /// Takes over the counts of a tally that was made with the same arguments.
  virtual void merge(Tally& other) = 0;
  virtual ValueSummary finish() = 0;
};

std::unique_ptr<Tally> make_tally(const ElementMeaning& meaning, std::uint32_t max_bins);

}  // namespace omnizarr
