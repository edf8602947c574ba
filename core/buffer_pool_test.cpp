#include "core/buffer_pool.hpp"

#include <algorithm>
#include <thread>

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

TEST_CASE("a block that one thread has freed serves any other" *
          doctest::skip(has_address_sanitizer)) {
  constexpr std::size_t size = std::size_t{40} << 20;
  const BufferReuse reuse;
  // Fresh pages would hold zeros.
  Buffer(size).data()[0] = std::byte{7};
  for (int turn = 0; turn < 4; ++turn) {
    const std::jthread other([] { CHECK(Buffer(size).data()[0] == std::byte{7}); });
  }
}

TEST_CASE("a large block goes back to the system when nothing reuses blocks any more" *
          doctest::skip(has_address_sanitizer)) {
  constexpr std::size_t size = std::size_t{40} << 20;
  {
    const BufferReuse reuse;
    const std::jthread other([] { Buffer(size).data()[0] = std::byte{7}; });
  }
  CHECK(Buffer(size).data()[0] == std::byte{0});
}

}  // namespace
}  // namespace omnizarr
