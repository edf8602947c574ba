#include "zarr/ops/join/glob.hpp"

#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

TEST_CASE("a glob matches whole paths, and only a double star crosses a slash") {
  for (const char* pattern : {"air/tas", "*/t*", "**s", "air/t?s", "[a-c]ir/[!u]as", "air/\\tas"})
    CHECK(matches_glob(pattern, "air/tas"));
  for (const char* pattern :
       {"", "air", "*", "air?tas", "air[!a]tas", "[b-c]ir/*", "air/ta\\*", "["})
    CHECK(!matches_glob(pattern, "air/tas"));
  CHECK(matches_glob("t?", "t\xC3\xA9"));
  CHECK(matches_glob("[]]x[", "]x["));
}

}  // namespace
}  // namespace omnizarr
