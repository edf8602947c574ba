#include "codecs/n5_header.hpp"

#include "core/bytes.hpp"
#include "core/error.hpp"

namespace omnizarr {
namespace {

template <class T>
T take_header_field(Bytes& rest) {
  if (rest.size() < sizeof(T)) fail(Errc::corrupt_data, "the block ends within its header");
  const T value = load_be<T>(rest.data());
  rest = rest.last(rest.size() - sizeof(T));
  return value;
}

}  // namespace

N5Header N5Header::take(Bytes& block, std::size_t rank) {
  const auto mode = take_header_field<std::uint16_t>(block);
  if (mode > 1) fail(Errc::corrupt_data, "found the mode {}, expected 0 or 1", mode);
  if (const auto stated = take_header_field<std::uint16_t>(block); stated != rank)
    fail(Errc::corrupt_data, "found a block of rank {}, expected {}", stated, rank);
  N5Header header{Dims(rank, 0)};
  for (std::int64_t& length : header.lengths) length = take_header_field<std::uint32_t>(block);
  if (mode == 1) header.count = take_header_field<std::uint32_t>(block);
  return header;
}

}  // namespace omnizarr
