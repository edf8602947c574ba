#include "tools/mpi/rank_crew.hpp"

#include <mpi.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "zarr/ops/common/packet.hpp"

namespace omnizarr::cli {
namespace {

enum Tag : int { ask_tag = 1, ticket_tag, progress_tag, outcome_tag, verdict_tag };

/// Rank 0 sends this instead of a task number once any rank has failed.
constexpr std::int64_t no_more_tasks = -2;
constexpr auto polling_pause = std::chrono::milliseconds(1);
constexpr auto progress_interval = std::chrono::milliseconds(200);

/// How a step ended.
struct StepOutcome {
  std::string result{};
  bool failed = false;
  Errc code = Errc::io;
  std::string cause{};
  std::string key{};
  std::string pointer{};

  static StepOutcome of(FunctionRef<std::string()> step) {
    try {
      return {step()};
    } catch (const Error& error) {
      return {"", true, error.code(), error.cause(), error.key(), error.pointer()};
    } catch (const std::bad_alloc&) {
      return {"", true, Errc::io, "out of memory"};
    } catch (const std::exception& error) {
      return {"", true, Errc::io, error.what()};
    }
  }

  friend void packet_fields(auto& packet, StepOutcome& outcome) {
    packet(outcome.result, outcome.failed, outcome.code, outcome.cause, outcome.key,
           outcome.pointer);
  }
};

struct Message {
  int rank;
  int tag;
  std::string bytes;
};

void send(int rank, Tag tag, const std::string& bytes) {
  MPI_Send(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, tag, MPI_COMM_WORLD);
}

std::optional<Message> poll(int rank, int tag) {
  int has_come = 0;
  MPI_Status status;
  MPI_Iprobe(rank, tag, MPI_COMM_WORLD, &has_come, &status);
  if (has_come == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  Message message{status.MPI_SOURCE, status.MPI_TAG, std::string(size, '\0')};
  MPI_Recv(message.bytes.data(), size, MPI_BYTE, message.rank, message.tag, MPI_COMM_WORLD,
           MPI_STATUS_IGNORE);
  return message;
}

/// Polls and sleeps, because MPI_Recv would keep a core busy while it waits.
std::string await_leader(Tag tag) {
  for (;; std::this_thread::sleep_for(polling_pause)) {
    if (std::optional<Message> message = poll(0, tag)) return std::move(message->bytes);
  }
}

template <class T>
T unpacked(const std::string& packet) {
  T value{};
  (PacketReader(packet))(value);
  return value;
}

bool is_over(const std::future<std::string>& step) {
  return step.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace

unsigned RankCrew::join(int& argc, char**& argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  has_joined_ = true;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int neighbours = 1;
  MPI_Comm_size(machine, &neighbours);
  MPI_Comm_free(&machine);
  return static_cast<unsigned>(neighbours);
}

RankCrew::~RankCrew() {
  if (has_joined_) MPI_Finalize();
}

bool RankCrew::claim(double /*weight*/) {
  std::unique_lock lock(mutex_);
  if (ticket_ < task_) {
    asking_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return !asking_; });
  }
  if (ticket_ == no_more_tasks) fail(Errc::cancelled, "another rank has failed");
  return ticket_ == task_++;
}

bool RankCrew::is_asked() {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, polling_pause, [&] { return asking_; });
}

void RankCrew::hand_over(std::int64_t ticket) {
  const std::lock_guard lock(mutex_);
  ticket_ = ticket;
  asking_ = false;
  changed_.notify_all();
}

ProgressListener RankCrew::pool(ProgressListener listener) {
  listener_ = std::move(listener);
  return [this](std::uint64_t done, std::uint64_t total) {
    done_bytes_ = done;
    total_bytes_ = total;
  };
}

std::string RankCrew::follow(std::future<std::string>& step) {
  auto reported = std::chrono::steady_clock::now();
  while (!is_over(step)) {
    if (is_asked()) {
      send(0, ask_tag, "");
      hand_over(unpacked<std::int64_t>(await_leader(ticket_tag)));
    }
    if (const auto now = std::chrono::steady_clock::now(); now - reported > progress_interval) {
      send(0, progress_tag, packet_of(done_bytes_.load()));
      reported = now;
    }
  }
  send(0, outcome_tag, step.get());
  return await_leader(verdict_tag);
}

std::vector<std::string> RankCrew::serve(std::future<std::string>& step) {
  std::vector<std::string> outcomes(size_);
  std::vector<std::uint64_t> done(size_);
  int working = size_;
  bool has_failure = false;
  const auto take_ticket = [&] { return has_failure ? no_more_tasks : next_ticket_++; };
  const auto take_outcome = [&](int rank, std::string packet) {
    has_failure |= unpacked<StepOutcome>(packet).failed;
    outcomes[rank] = std::move(packet);
    --working;
  };
  while (working != 0) {
    if (is_asked()) hand_over(take_ticket());
    while (std::optional<Message> message = poll(MPI_ANY_SOURCE, MPI_ANY_TAG)) {
      if (message->tag == ask_tag) send(message->rank, ticket_tag, packet_of(take_ticket()));
      if (message->tag == progress_tag)
        done[message->rank] = unpacked<std::uint64_t>(message->bytes);
      if (message->tag == outcome_tag) take_outcome(message->rank, std::move(message->bytes));
    }
    if (step.valid() && is_over(step)) take_outcome(0, step.get());
    done[0] = done_bytes_;
    if (const std::uint64_t total = total_bytes_; total != 0 && listener_)
      listener_(std::min(std::accumulate(done.begin(), done.end(), std::uint64_t{0}), total),
                total);
  }
  return outcomes;
}

std::vector<std::string> RankCrew::gather(FunctionRef<std::string()> step) {
  std::future<std::string> running =
      std::async(std::launch::async, [step] { return packet_of(StepOutcome::of(step)); });
  std::vector<std::string> results;
  StepOutcome verdict;
  if (leads()) {
    for (const std::string& packet : serve(running)) {
      StepOutcome outcome = unpacked<StepOutcome>(packet);
      results.push_back(std::exchange(outcome.result, {}));
      // A rank that was only told to stop does not know the cause, so another rank's error takes
      // precedence.
      if (outcome.failed && (!verdict.failed || verdict.code == Errc::cancelled)) verdict = outcome;
    }
    for (int rank = 1; rank < size_; ++rank) send(rank, verdict_tag, packet_of(verdict));
  } else {
    verdict = unpacked<StepOutcome>(follow(running));
  }
  if (verdict.failed) throw Error(verdict.code, verdict.cause, verdict.key, verdict.pointer);
  return results;
}

}  // namespace omnizarr::cli
