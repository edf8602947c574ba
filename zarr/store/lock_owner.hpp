// The owner of a lock that the kernel does not release, such as a file or a key that marks the
// lock as taken. Whoever finds such a lock must judge whether its owner has been killed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace omnizarr {

class LockOwner {
 public:
  /// The owner of a name is unknown if it is on another machine, or in another container.
  enum class State { alive, dead, unknown };

  LockOwner();
  LockOwner(const LockOwner&) = delete;
  LockOwner& operator=(const LockOwner&) = delete;
  ~LockOwner();

  /// No other owner anywhere has this name. It consists of digits, letters and hyphens.
  const std::string& name() const { return name_; }
  /// Whether this process is a forked child of the owner's, and so must leave the lock alone.
  bool is_inherited() const;

  /// Accepts any text. If the text is not the name of an owner, the state is unknown.
  static State state_of(std::string_view name);

 private:
  std::int64_t process_;
  std::string name_;
};

}  // namespace omnizarr
