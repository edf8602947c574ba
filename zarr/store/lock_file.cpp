#include "zarr/store/lock_file.hpp"

#include <chrono>

#include "core/error.hpp"
#include "core/os/temporary_file.hpp"
#include "zarr/store/retries.hpp"

namespace omnizarr {
namespace {

// The names are those of temporary files, so that readers ignore them.
constexpr std::string_view shared_claim = ".omnizarr-shared-";
constexpr std::string_view exclusive_claim = ".omnizarr-exclusive-";

LockOwner::State state_of_claim(std::string_view name) {
  name.remove_prefix((name.starts_with(shared_claim) ? shared_claim : exclusive_claim).size());
  return LockOwner::state_of(name);
}

std::string way_out(const std::string& claims_path) {
  return fmt::format("this file system has no flock, so if that process was killed, remove {}",
                     claims_path);
}

}  // namespace

LockFile::Outcome LockFile::take_flock(bool wait, bool shared) {
  for (;;) {
    File file(path_, File::Open::lock_unless_link);
    if (file.error() == std::errc::no_such_file_or_directory) {
      // On a mount of a bucket, a new file cannot be removed until it has been closed once.
      const std::error_code error = File(path_, File::Open::create_new).error();
      if (!error || error == std::errc::file_exists) continue;
      if (error == std::errc::no_such_file_or_directory) return Outcome::no_folder;
      fail_system(error, "create", path_);
    }
    file.require_open("open");
    const File::Locking locking = file.lock(wait, shared);
    if (locking == File::Locking::taken) return Outcome::taken;
    if (locking == File::Locking::not_writable)
      fail_system(make_error_code(std::errc::permission_denied), "lock", path_);
    if (locking == File::Locking::unsupported) {
      file = File();
      try_remove_file(path_);
      return Outcome::unsupported;
    }
    if (!file.is_at_its_path()) continue;
    file_ = std::move(file);
    is_shared_ = shared;
    return Outcome::locked;
  }
}

LockFile::Outcome LockFile::claim(bool shared, std::string& rival) {
  if (!owner_) owner_.emplace();
  const std::string folder = claims_path();
  claim_ = fmt::format("{}/{}{}", folder, shared ? shared_claim : exclusive_claim, owner_->name());
  // Whoever withdraws the last claim removes the folder, which may happen at any moment.
  while (std::error_code error = File(claim_, File::Open::create).error()) {
    if (error != std::errc::no_such_file_or_directory) fail_system(error, "create", claim_);
    error = try_make_folder(folder);
    if (error == std::errc::no_such_file_or_directory) return Outcome::no_folder;
    if (error) fail_system(error, "make the folder", folder);
  }
  const std::optional<std::string> found = find_rival(shared);
  if (!found) return Outcome::locked;
  rival = *found;
  unlock();
  return Outcome::taken;
}

std::optional<std::string> LockFile::find_rival(bool shared) const {
  for (const std::string& name : names_in(claims_path())) {
    const std::string path = claims_path() + "/" + name;
    const bool conflicts =
        name.starts_with(exclusive_claim) || (!shared && name.starts_with(shared_claim));
    if (!conflicts || path == claim_) continue;
    if (state_of_claim(name) != LockOwner::State::dead) return name;
    try_remove_file(path);
  }
  return std::nullopt;
}

bool LockFile::lock() {
  using Clock = std::chrono::steady_clock;
  constexpr auto longest_hold = std::chrono::seconds(30);
  Outcome outcome = take_flock(true, false);
  std::string rival;
  Clock::time_point since;
  // A claim succeeds only if it is alone, so many contenders need long pauses.
  Backoff backoff(std::chrono::seconds(1));
  while (outcome == Outcome::unsupported || outcome == Outcome::taken) {
    if (outcome == Outcome::taken) backoff.pause();
    const std::string earlier = rival;
    outcome = claim(false, rival);
    if (rival != earlier) since = Clock::now();
    if (outcome == Outcome::taken && Clock::now() - since > longest_hold) {
      throw Error(Errc::io,
                  fmt::format("another process has held the lock for {} seconds; {}",
                              longest_hold.count(), way_out(claims_path())),
                  path_);
    }
  }
  return outcome == Outcome::locked;
}

bool LockFile::lock_now(bool shared, const std::string& shown) {
  Outcome outcome = take_flock(false, shared);
  std::string rival;
  if (outcome == Outcome::unsupported) {
    // Two contenders that claim at the same moment both withdraw, so the rival may not have the
    // lock either.
    constexpr int most_attempts = 10;
    Backoff backoff;
    outcome = claim(shared, rival);
    for (int attempt = 1; outcome == Outcome::taken && attempt < most_attempts; ++attempt) {
      backoff.pause();
      outcome = claim(shared, rival);
    }
  }
  if (outcome != Outcome::taken) return outcome == Outcome::locked;
  const bool may_be_dead = !rival.empty() && state_of_claim(rival) == LockOwner::State::unknown;
  throw Error(Errc::conflict,
              "another process is writing it" + (may_be_dead ? "; " + way_out(claims_path()) : ""),
              shown);
}

void LockFile::unlock() noexcept {
  if (file_.is_locked_by_this_process() && !is_shared_) try_remove_file(path_);
  file_ = File();
  if (!claim_.empty() && !owner_->is_inherited()) {
    try_remove_file(claim_);
    try_remove_folder(claims_path());
  }
  claim_.clear();
}

std::string lock_path_for(const std::string& path) { return hidden_path_beside(path, "lock"); }

}  // namespace omnizarr
