#include "tools/cli/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "core/bytes.hpp"
#include "core/error.hpp"
#include "core/file_blob.hpp"
#include "core/local_paths.hpp"
#include "core/os/temporary_file.hpp"
#include "omnizarr/store.hpp"
#include "tools/cli/process.hpp"

namespace omnizarr::cli {
namespace {

/// Whether the target must be written directly, because its reader would not see a renamed file.
/// /dev/stdout is an example.
bool is_stream(const struct stat& target) {
  const auto is_behind = [&](int descriptor) {
    struct stat stream {};
    return fstat(descriptor, &stream) == 0 && stream.st_dev == target.st_dev &&
           stream.st_ino == target.st_ino;
  };
  return !S_ISREG(target.st_mode) || target.st_nlink == 0 || is_behind(STDOUT_FILENO) ||
         is_behind(STDERR_FILENO);
}

void write_to_stream(const std::string& path, FunctionRef<void(const File&)> write) {
  File stream(path, File::Open::append);
  stream.require_open("write");
  write_spooled(stream, write);
  stream.close();
}

/// Writes a file that has no name until it is finished, so that nothing is left behind however the
/// process ends. Returns false, having done nothing, if the file system has no such files.
bool write_unnamed(const std::string& path, FunctionRef<void(const File&)> write) {
  File file(parent_path(path), File::Open::unnamed);
  const std::string handle = "/proc/self/fd/" + std::to_string(file.descriptor());
  if (!file.is_open() || access(handle.c_str(), F_OK) != 0) return false;
  file.show_as(path);
  write(file);
  const auto link_as = [&](const std::string& name) {
    return linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  if (link_as(path)) return true;
  if (errno != EEXIST) fail_errno("create", path);
  // linkat() cannot replace a file, so the new file gets a temporary name and is then renamed.
  const DeferredSignals deferred;
  const std::string temporary = temporary_path_for(path);
  if (link_as(temporary) && std::rename(temporary.c_str(), path.c_str()) == 0) return true;
  const int failure = errno;
  unlink(temporary.c_str());
  errno = failure;
  fail_errno("replace", path);
}

std::string without_last_link(const std::string& path) {
  if (!is_link(path)) return path;
  const std::unique_ptr<char, decltype(&std::free)> target(realpath(path.c_str(), nullptr),
                                                           std::free);
  if (!target) fail_errno("follow the link", path);
  return target.get();
}

}  // namespace

File binary_standard_output() {
  if (isatty(STDOUT_FILENO) != 0)
    fail(Errc::invalid_argument, "standard output is a terminal; send it to a pipe or a file");
  File stream = File::duplicate(STDOUT_FILENO, "standard output");
  stream.require_open("write");
  return stream;
}

void write_spooled(const File& stream, FunctionRef<void(const File&)> write) {
  constexpr std::uint64_t piece_bytes = 1 << 20;
  File spool = open_nameless_file();
  write(spool);
  const std::shared_ptr<const Blob> whole = file_blob(std::move(spool));
  for (std::uint64_t done = 0; done < whole->size(); done += piece_bytes)
    stream.write(Parts{whole->read(done, std::min(piece_bytes, whole->size() - done))});
}

void write_output_file(const std::string& path, FunctionRef<void(const File&)> write) {
  struct stat old {};
  const bool replaces = stat(path.c_str(), &old) == 0;
  if (replaces && is_stream(old)) return write_to_stream(path, write);
  const std::string target = without_last_link(path);
  const auto write_with_mode = [&](const File& file) {
    if (const auto replaced = replaces ? status_of(path) : std::nullopt)
      file.take_mode_of(*replaced);
    write(file);
  };
  if (write_unnamed(target, write_with_mode)) return;
  const DeferredSignals deferred;
  TemporaryFile named(target);
  write_with_mode(named.file());
  named.replace();
}

void write_output_folder(const std::string& path, FunctionRef<bool()> replaces,
                         FunctionRef<void(const std::string&)> write) {
  const DeferredSignals deferred;
  const std::shared_ptr<Store> disk = directory_store("/");
  const std::unique_ptr<Staging> staging = disk->stage((absolute_path(path) + "/").substr(1), {});
  const std::string staged = staging->begin(replaces());
  write("/" + staged.substr(0, staged.size() - 1));
  staging->publish(staged);
}

}  // namespace omnizarr::cli
