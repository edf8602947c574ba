#include "codecs/codec.hpp"

#include <utility>

#include "core/error.hpp"

namespace omnizarr {

void require_decoded_size(std::uint64_t size, SizeBound bound) {
  if (bound.exact ? size != bound.max : size > bound.max) {
    fail(Errc::corrupt_data, "found {} bytes of data, expected {}{}", size,
         bound.exact ? "" : "at most ", bound.max);
  }
}

SizeBound CodecContext::decoded_size() const noexcept {
  return static_cast<const CodecCall*>(this)->decoded;
}

Buffer CodecContext::allocate(std::uint64_t size) {
  CodecCall& call = CodecCall::of(*this);
  if (call.decoding && size > call.decoded.max) {
    fail(Errc::corrupt_data, "the chunk claims {} bytes of data, expected {}{}", size,
         call.decoded.exact ? "" : "at most ", call.decoded.max);
  }
  if (size != 0 && size == call.target.size())
    return Buffer::borrow(std::exchange(call.target, {}));
  return Buffer(size);
}

}  // namespace omnizarr
