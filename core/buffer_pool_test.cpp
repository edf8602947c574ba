#include "core/buffer_pool.hpp"

#include <algorithm>

#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

TEST_CASE("bytes are kept in their own memory only if that wastes little and nobody shares it" *
          doctest::skip(has_address_sanitizer)) {
  Buffer memory(std::size_t{1} << 20);
  std::ranges::fill(memory.span(), std::byte{7});
  Bytes bytes(std::move(memory));
  CHECK(to_keep(bytes).data() == bytes.data());
  CHECK(to_keep(Bytes::borrow(bytes.span())).data() != bytes.data());
  {
    const Bytes shared = bytes.first(bytes.size());
    const Bytes kept = to_keep(shared);
    CHECK(kept.data() != bytes.data());
    CHECK(kept.text() == bytes.text());
  }
  bytes = bytes.first(bytes.size() / 4);
  CHECK(to_keep(bytes).data() != bytes.data());
}

}  // namespace
}  // namespace omnizarr
