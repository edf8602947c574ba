#include "zarr/ops/convert/crew_results.hpp"

#include "zarr/ops/common/packet.hpp"
#include "zarr/ops/common/tree.hpp"

namespace omnizarr {

std::string results_packet(const ConvertReport& report, const std::vector<Quirk>& quirks) {
  std::vector<std::uint64_t> counts;
  for (const ConvertedArray& array : report.arrays)
    counts.insert(counts.end(), {array.chunks_copied, array.chunks_encoded});
  return packet_of(counts, quirks);
}

void add_results(const std::string& packet, ConvertReport& report) {
  std::vector<std::uint64_t> counts;
  std::vector<Quirk> quirks;
  (PacketReader(packet))(counts, quirks);
  for (std::size_t number = 0; number < report.arrays.size(); ++number) {
    report.arrays[number].chunks_copied += counts.at(2 * number);
    report.arrays[number].chunks_encoded += counts.at(2 * number + 1);
  }
  for (Quirk& quirk : quirks) add_quirk(std::move(quirk), report.quirks);
}

}  // namespace omnizarr
