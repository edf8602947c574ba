// The number of open files does not grow with the number of chunks.
#include <sys/resource.h>

#include <chrono>
#include <thread>

#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {
namespace {

TEST_CASE("open files: 100,000 chunks are written and read under a limit of 64") {
  const std::size_t count = sanitized ? 2000 : 100000;
  const TempDir folder;
  const Numbers numbers = counting(count);
  const std::string data(reinterpret_cast<const char*>(numbers.data()), 4 * count);
  write_file(folder / "in.npy",
             npy_file(fmt::format("{{'descr': '<i4', 'fortran_order': False, 'shape': ({}, 1000)}}",
                                  count / 1000),
                      data));
  CHECK(shell_output(R"(ulimit -n 64
      omnizarr write in.npy a --chunks 1,1 --codec none
      omnizarr read a -o out.npy
      find a/c -type f | wc -l)",
                     folder.path()) == fmt::format("{}\n", count));
  CHECK(read_file(folder / "out.npy").ends_with(data));
}

/// Keeps each file open for long enough that every thread has one.
class LingeringStore final : public Store {
 public:
  explicit LingeringStore(const std::string& root) : folder_(directory_store(root)) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    std::shared_ptr<Blob> blob = folder_->open(key, first);
    std::this_thread::sleep_for(std::chrono::milliseconds(40));
    return blob;
  }

 private:
  std::shared_ptr<Store> folder_;
};

TEST_CASE("open files: more threads than files do not use them up") {
  const TempDir folder;
  counting_array(directory_store(folder.path()), "a", {.shape = {200}, .chunks = {1}});
  in_processes(1, [&](int /*number*/) {
    const rlimit files{64, 64};
    setrlimit(RLIMIT_NOFILE, &files);
    const Array array = open_array(std::make_shared<LingeringStore>(folder.path()), "a",
                                   {.context = Context({.threads = 128})});
    return numbers_of(array) == counting(200);
  });
}

TEST_CASE("open files: every command keeps to that limit, with more threads than files") {
  const TempDir folder;
  counting_array(directory_store(folder.path()), "a", {.shape = {40, 40}, .chunks = {1, 2}});
  CHECK(shell_output(R"(ulimit -n 64; export OMNIZARR_THREADS=128
      omnizarr convert a s --chunks 1,1 --shards 1,4 --verify
      omnizarr read s -o s.npy
      omnizarr write s.npy a --at=0,0
      omnizarr read a --slice=:,::2 -o half.npy
      omnizarr write half.npy s --at=0,1
      omnizarr write s.npy s --at=0,0
      omnizarr validate s >/dev/null
      omnizarr diff a s --values-only)",
                     folder.path())
            .ends_with("equal\n"));
}

}  // namespace
}  // namespace omnizarr::testing
