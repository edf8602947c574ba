// What the tests of the guarantees share.
#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/cli_testing.hpp"

namespace omnizarr::testing {

/// Sanitizers take memory and signals of their own, and make a process slow to start.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool sanitized = true;
#elif defined(__has_feature)
inline constexpr bool sanitized =
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
inline constexpr bool sanitized = false;
#endif

inline constexpr bool has_hdf5 = OMNIZARR_HAS_HDF5;

/// The content of each file, by its relative path. A path that ends in a slash is a folder.
using Tree = std::map<std::string, std::string>;

Tree load_tree(const std::string& folder);
void save_tree(const std::string& folder, const Tree& tree);
/// Removes everything that is named ".omnizarr-*" or lies in such a folder.
Tree without_hidden(Tree tree);
/// Lists the paths at which two trees differ, one per line.
std::string differences(const Tree& a, const Tree& b);

/// Runs a script that must succeed, and returns its standard output.
std::string shell_output(const std::string& script, const std::string& folder);
/// Runs a script, and checks its exit code and that its standard error holds `mention`.
void check_shell_fails(const std::string& script, const std::string& folder, int exit_code,
                       std::string_view mention);

/// Returns a prefix for a script's last command, which preloads helpers/faulty_disk.cpp with
/// `settings`.
std::string on_faulty_disk(const std::string& settings);
/// Reads the log that faulty_disk.cpp writes.
std::vector<std::pair<std::string, std::uint64_t>> read_disk_log(const std::string& path);

/// Runs `body` in `count` child processes at once, and checks that none throws or dies. `body` is
/// given the child's number, and returns whether it succeeded.
void in_processes(int count, const std::function<bool(int)>& body);

using Numbers = std::vector<std::int32_t>;

/// `first`, `first + 1` and so on.
Numbers counting(std::size_t count, std::int32_t first = 1);
Numbers numbers_of(const Array& array, const Selection& selection = {});
/// A new array of int32 that holds counting().
Array counting_array(std::shared_ptr<Store> store, const std::string& path, ArrayOptions options);

/// Returns a `.zarray` of four uint8 in one chunk, in which the members of the object `changes`
/// replace the defaults.
std::string zarray_with(const std::string& changes = "{}");

struct ZipMember {
  std::string name;
  std::string content;
  std::uint32_t mode = 0100644;
};

/// The bytes of a zip file with any names at all.
std::string zip_file(const std::vector<ZipMember>& members);

/// The bytes of an HDF5 file in which each of `names` is a chunked dataset that holds counting(8),
/// and has a string attribute whose name and value are that name. Empty in a build without HDF5.
std::string hdf5_file(const std::vector<std::string>& names);

}  // namespace omnizarr::testing
