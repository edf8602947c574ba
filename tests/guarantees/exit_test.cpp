// The destructors of static and thread_local objects may still write.
#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {
namespace {

TEST_CASE("exit: a writer that is destroyed after the codecs' state stores its values") {
  for (const char* codec : {"zstd", "gzip:1", "gzip:6", "blosc:cname=zstd", "blosc:cname=lz4"}) {
    INFO(std::string(codec));
    const TempDir folder;
    // glibc then overwrites freed memory, so that a use after free does not pass unnoticed.
    shell_output(fmt::format("MALLOC_PERTURB_=165 '{}' . {}", OMNIZARR_LATE_WRITER, codec),
                 folder.path());
    for (const char* name : {"static", "thread", "created", "started"})
      CHECK(numbers_of(open_array(folder / name)) == counting(6));
  }
}

}  // namespace
}  // namespace omnizarr::testing
