#include "conformance/driver_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <system_error>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace omnizarr::conformance {
namespace {

constexpr std::size_t longest_reply = std::size_t{16} << 20;

/// The leaders of the running groups, where a signal handler can reach them.
std::array<std::atomic<pid_t>, 256> running;

void replace_running(pid_t from, pid_t to) {
  for (std::atomic<pid_t>& slot : running) {
    if (pid_t expected = from; slot.compare_exchange_strong(expected, to)) return;
  }
}

void close_descriptor(int& descriptor) {
  if (descriptor >= 0) ::close(std::exchange(descriptor, -1));
}

/// Appends what is there to read. Returns false at the end of the stream.
bool read_some(int descriptor, std::string& into) {
  std::array<char, 1 << 16> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
  if (count > 0) into.append(buffer.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

/// Returns an error number, or 0.
int spawn(pid_t& pid, std::vector<std::string> argv, const std::array<int, 3>& streams) {
  std::vector<char*> pointers(argv.size() + 1, nullptr);
  std::transform(argv.begin(), argv.end(), pointers.begin(), [](auto& s) { return s.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; ++i) posix_spawn_file_actions_adddup2(&actions, streams.at(i), i);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t defaults;
  sigfillset(&defaults);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  const int error =
      posix_spawnp(&pid, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// Waits for about this long at most, and leaves the process to be reaped.
void await_driver_exit(pid_t pid, int milliseconds) {
  siginfo_t exited{};
  for (int tries = 0; tries < milliseconds && exited.si_pid == 0; ++tries) {
    if (tries > 0) ::poll(nullptr, 0, 1);
    ::waitid(P_PID, static_cast<id_t>(pid), &exited, WEXITED | WNOHANG | WNOWAIT);
  }
}

}  // namespace

class DriverProcess::Pipe {
 public:
  static constexpr std::size_t read_end = 0;
  static constexpr std::size_t write_end = 1;

  Pipe() {
    if (::pipe2(ends_.data(), O_CLOEXEC) != 0) fail_errno("create", "a pipe to a driver");
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() { std::for_each(ends_.begin(), ends_.end(), close_descriptor); }

  int operator[](std::size_t end) const { return ends_.at(end); }
  int take_nonblocking(std::size_t end) {
    ::fcntl(ends_.at(end), F_SETFL, O_NONBLOCK);
    return std::exchange(ends_.at(end), -1);
  }

 private:
  std::array<int, 2> ends_{-1, -1};
};

DriverProcess::DriverProcess(const std::vector<std::string>& argv, DriverLog& log) : log_(log) {
  std::signal(SIGPIPE, SIG_IGN);  // A driver may die while a request is being sent.
  Pipe input;
  Pipe output;
  Pipe errors;
  if (const int error = spawn(
          pid_, argv, {input[Pipe::read_end], output[Pipe::write_end], errors[Pipe::write_end]})) {
    throw DriverFault(Verdict::crash, fmt::format("cannot start {}: {}", argv[0],
                                                  std::generic_category().message(error)));
  }
  replace_running(0, pid_);
  input_ = input.take_nonblocking(Pipe::write_end);
  output_ = output.take_nonblocking(Pipe::read_end);
  errors_ = errors.take_nonblocking(Pipe::read_end);
}

DriverProcess::~DriverProcess() {
  if (pid_ != 0) finish();
  drain_log();
  for (int* descriptor : {&input_, &output_, &errors_}) close_descriptor(*descriptor);
}

std::string DriverProcess::exchange(const std::string& line, Clock::time_point deadline) {
  std::string unsent = line + "\n";
  log_.start_request();
  for (std::size_t searched = 0;;) {
    if (const std::size_t end = received_.find('\n', searched); end != std::string::npos) {
      std::string reply = received_.substr(0, end);
      received_.erase(0, received_.find_first_not_of(" \t\r\n", end));
      if (!trim(reply).empty()) return reply;
      searched = 0;
      continue;
    }
    searched = received_.size();
    if (searched > longest_reply) throw DriverFault(Verdict::crash, "its reply does not end");
    if (Clock::now() >= deadline) throw fault(Verdict::timeout, "it did not reply in time");
    if (!pump(unsent, deadline)) {
      // An interpreter may close its output well before it has printed why, and exits.
      await_driver_exit(pid_, 300);
      throw fault(Verdict::crash, "it " + finish());
    }
  }
}

DriverFault DriverProcess::fault(Verdict verdict, const std::string& message) {
  drain_log();
  const std::string logged = log_.request_excerpt();
  return {verdict, logged.empty() ? message : message + ": " + logged};
}

bool DriverProcess::pump(std::string& unsent, Clock::time_point deadline) {
  if (!unsent.empty()) {
    const ssize_t sent = ::write(input_, unsent.data(), unsent.size());
    if (sent > 0) unsent.erase(0, static_cast<std::size_t>(sent));
    if (sent < 0 && errno == EPIPE) unsent.clear();
  }
  std::array<pollfd, 3> pipes{
      {{output_, POLLIN, 0}, {errors_, POLLIN, 0}, {unsent.empty() ? -1 : input_, POLLOUT, 0}}};
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  ::poll(pipes.data(), pipes.size(), static_cast<int>(std::clamp<long>(left.count(), 0, 60'000)));
  if (pipes[1].revents != 0) drain_log();
  return pipes[0].revents == 0 || read_some(output_, received_);
}

void DriverProcess::drain_log() {
  std::string text;
  if (errors_ >= 0 && !read_some(errors_, text)) close_descriptor(errors_);
  log_.append(text);
}

void DriverProcess::hang_up() {
  close_descriptor(input_);
  const Clock::time_point deadline = Clock::now() + std::chrono::seconds(2);
  std::string nothing;
  while (Clock::now() < deadline && pump(nothing, deadline)) received_.clear();
}

std::string DriverProcess::finish() {
  // A process closes its output a little before it exits, and its own status says more than ours.
  await_driver_exit(pid_, 20);
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);  // It may have left its group.
  replace_running(pid_, 0);
  int status = 0;
  while (::waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                           : fmt::format("was ended by signal {}", WTERMSIG(status));
}

void kill_all_drivers() {
  for (const std::atomic<pid_t>& slot : running) {
    if (const pid_t pid = slot.load(); pid != 0) ::kill(-pid, SIGKILL);
  }
}

}  // namespace omnizarr::conformance
