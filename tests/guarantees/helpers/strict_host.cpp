// A program that embeds the library and lets it start no thread.
//
//   strict_host one-thread|executor|default FOLDER
//
// It does all that it can with each array in FOLDER, whatever fails. At the end it prints one line:
// how many operations succeeded and failed, threads were asked for, and signals have been taken.
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string_view>
#include <vector>

#include "omnizarr/omnizarr.hpp"

namespace oz = omnizarr;

namespace {

std::atomic<int> threads_asked_for = 0;
int succeeded = 0;
int failed = 0;

/// A pool that is always busy.
class IdleExecutor final : public oz::Executor {
 public:
  void submit(std::function<void()> /*task*/) override {}
};

/// A store that declares latency, for which the library would like more threads than cores.
class DistantStore final : public oz::Store {
 public:
  explicit DistantStore(const std::string& root) : files_(oz::directory_store(root)) {}

  std::shared_ptr<oz::Blob> open(std::string_view key, const oz::FirstRead& first) const override {
    return files_->open(key, first);
  }
  oz::StoreTraits traits() const override { return {.concurrent_requests = 16}; }

 private:
  std::shared_ptr<oz::Store> files_;
};

void attempt(const std::function<void()>& operation) {
  try {
    operation();
    ++succeeded;
  } catch (const oz::Error&) {
    ++failed;
  }
}

void read_in_turn(const oz::Array& array) {
  array.prefetch({});
  for (std::uint64_t row = 0; row < array.shape().at(0); ++row) array.read<std::int32_t>({row});
  array.read<std::int32_t>();
}

void use(const std::string& path, const std::string& scratch, const oz::Context& context) {
  const auto open = [&] { return oz::open_array(path, {.context = context}); };
  attempt([&] { read_in_turn(open()); });
  attempt([&] {
    read_in_turn(oz::open_array(std::make_shared<DistantStore>(path), "", {.context = context}));
  });
  attempt([&] {
    oz::convert(path, scratch, {.overwrite = true, .verify = true, .context = context});
    oz::diff(path, scratch, {.context = context});
    const oz::Array copy =
        oz::open_array(scratch, {.mode = oz::Mode::read_write, .context = context});
    oz::BufferedWriter writer(copy);
    writer.append(open().read<std::int32_t>());
    writer.close();
    copy.resize(oz::Shape(copy.rank(), 1));
  });
}

/// Counts the signals that are ignored, handled or blocked. The test starts this program with none.
int signals_taken() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  int count = 0;
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 &&
        (action.sa_handler != SIG_DFL || sigismember(&blocked, number) == 1)) {
      ++count;
    }
  }
  return count;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" int pthread_create(pthread_t* /*thread*/, const pthread_attr_t* /*attributes*/,
                              void* (* /*start*/)(void*), void* /*argument*/) noexcept {
  ++threads_asked_for;
  return EAGAIN;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string_view mode = argv[1];
  const std::string folder = argv[2];
  const oz::Context context(
      {.threads = mode == "one-thread" ? 1U : 4U,
       .executor = mode == "executor" ? std::make_shared<IdleExecutor>() : nullptr,
       .cache_bytes = 1 << 20});
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const bool is_file = entry.is_regular_file();
    use(entry.path().string() + (is_file ? "/a" : ""), folder + ".copy", context);
  }
  std::printf("%d %d %d %d\n", succeeded, failed, threads_asked_for.load(), signals_taken());
}
