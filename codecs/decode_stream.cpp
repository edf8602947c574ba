#include "codecs/decode_stream.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace omnizarr {

Bytes drain(DecodeStream& stream, CodecContext& context) {
  constexpr std::uint64_t first_guess = std::uint64_t{256} << 10;
  const SizeBound bound = context.decoded_size();
  Buffer out = bound.exact ? context.allocate(bound.max) : Buffer(std::min(bound.max, first_guess));
  std::size_t size = stream.read(out.span());
  while (size == out.size() && size < bound.max) {
    Buffer larger(std::min<std::uint64_t>(bound.max, 4 * size));
    std::copy_n(out.data(), size, larger.data());
    out = std::move(larger);
    size += stream.read(out.span().subspan(size));
  }
  std::byte excess{};
  if (size == out.size() && stream.read({&excess, 1}) != 0) {
    fail(Errc::corrupt_data, "found more than the {} bytes of data expected", bound.max);
  }
  out.truncate(size);
  return out;
}

}  // namespace omnizarr
