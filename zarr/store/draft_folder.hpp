// Building a folder out of sight, and putting it in place in one step.
#pragma once

#include <string>

#include "zarr/store/file.hpp"

namespace omnizarr {

/// A hidden folder beside `final_path`, removed with all that is in it on destruction. It is locked
/// meanwhile, so one that a killed process left behind is recognized and cleared.
class DraftFolder {
 public:
  /// Throws Errc::conflict if a live process has a draft for the same path.
  explicit DraftFolder(const std::string& final_path);
  DraftFolder(const DraftFolder&) = delete;
  DraftFolder& operator=(const DraftFolder&) = delete;
  ~DraftFolder();

  /// Where to build.
  std::string content_path() const { return path_ + "/content"; }
  /// Moves the content to the final path, which must be absent or an empty folder unless `replace`.
  void publish(bool replace, bool durable);
  /// Takes what is at the final path away, in one step.
  void withdraw();

 private:
  std::string final_path_;
  std::string path_;
  File lock_;
};

/// A hidden folder beside `final_path` for work that takes long. It is locked as a draft is, but
/// outlives a process that is killed, so that another can go on with what is in it.
class WorkFolder {
 public:
  /// Takes the folder as it was left, or makes it. Throws Errc::conflict if a live process has it.
  explicit WorkFolder(const std::string& final_path);
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  /// Removes the folder, unless it is to be kept.
  ~WorkFolder();

  static std::string path_for(const std::string& final_path);
  const std::string& path() const { return path_; }
  void keep() { keep_ = true; }

 private:
  std::string path_;
  File lock_;
  bool keep_ = false;
};

}  // namespace omnizarr
