#include "tests/guarantees/guarantee_testing.hpp"

#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#if OMNIZARR_HAS_HDF5
#include <hdf5.h>
#endif

#include <filesystem>
#include <numeric>
#include <set>
#include <sstream>

#include "core/json_text.hpp"

namespace omnizarr::testing {

Tree load_tree(const std::string& folder) {
  Tree tree;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string path = entry.path().string().substr(folder.size() + 1);
    if (entry.is_directory()) {
      tree[path + "/"];
    } else {
      tree[path] = read_file(entry.path());
    }
  }
  return tree;
}

void save_tree(const std::string& folder, const Tree& tree) {
  for (const auto& [name, content] : tree) {
    const std::string path = fmt::format("{}/{}", folder, name);
    if (name.ends_with('/')) {
      std::filesystem::create_directories(path);
    } else {
      write_file(path, content);
    }
  }
}

Tree without_hidden(Tree tree) {
  std::erase_if(
      tree, [](const auto& entry) { return entry.first.find(".omnizarr-") != std::string::npos; });
  return tree;
}

std::string differences(const Tree& a, const Tree& b) {
  std::set<std::string> paths;
  for (const auto& [one, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const auto& [path, content] : *one) {
      if (!other->contains(path) || other->at(path) != content) paths.insert(path + "\n");
    }
  }
  return std::accumulate(paths.begin(), paths.end(), std::string());
}

std::string shell_output(const std::string& script, const std::string& folder) {
  const Outcome outcome = run_shell("set -e; " + script, folder);
  INFO(script, "\n", outcome.err);
  REQUIRE(outcome.exit_code == 0);
  return outcome.out;
}

void check_shell_fails(const std::string& script, const std::string& folder, int exit_code,
                       std::string_view mention) {
  const Outcome outcome = run_shell(script, folder);
  INFO(script, "\n", outcome.err, outcome.out);
  CHECK(outcome.exit_code == exit_code);
  CHECK((outcome.err + outcome.out).find(mention) != std::string::npos);
}

std::string on_faulty_disk(const std::string& settings) {
  return fmt::format(
      "export ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 OMNIZARR_THREADS=1 {} "
      "LD_PRELOAD='{}'; exec ",
      settings, OMNIZARR_FAULTY_DISK);
}

std::vector<std::pair<std::string, std::uint64_t>> read_disk_log(const std::string& path) {
  std::istringstream log(read_file(path));
  std::vector<std::pair<std::string, std::uint64_t>> lines;
  for (std::pair<std::string, std::uint64_t> line; log >> line.first >> line.second;)
    lines.push_back(line);
  return lines;
}

void in_processes(int count, const std::function<bool(int)>& body) {
  constexpr unsigned seconds_of_a_deadlock = 120;
  std::vector<pid_t> children;
  for (int number = 0; number < count; ++number) {
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
      alarm(seconds_of_a_deadlock);
      try {
        _exit(body(number) ? 0 : 1);
      } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        _exit(2);
      }
    }
    children.push_back(child);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
}

Numbers counting(std::size_t count, std::int32_t first) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Numbers numbers_of(const Array& array, const Selection& selection) {
  const NdArray<std::int32_t> values = array.read<std::int32_t>(selection);
  return {values.begin(), values.end()};
}

Array counting_array(std::shared_ptr<Store> store, const std::string& path, ArrayOptions options) {
  options.data_type = DataType::of<std::int32_t>();
  Array array = create_array(std::move(store), path, options);
  const Numbers numbers = counting(array.size());
  array.write({}, std::span(numbers));
  return array;
}

std::string zarray_with(const std::string& changes) {
  return ObjectText(R"({"zarr_format": 2, "shape": [4], "chunks": [4], "dtype": "|u1",
      "order": "C", "fill_value": 0, "filters": null, "compressor": null})")
      .update(ObjectText(changes))
      .line();
}

std::string zip_file(const std::vector<ZipMember>& members) {
  const auto number = [](std::uint64_t value, std::size_t size) {
    return std::string(reinterpret_cast<const char*>(&value), size);
  };
  std::string entries;
  std::string directory;
  for (const auto& [name, content, mode] : members) {
    const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    const std::string shared = from_hex("1400 0008 0000 0000 2100") + number(crc, 4) +
                               number(content.size(), 4) + number(content.size(), 4) +
                               number(name.size(), 4);
    directory += fmt::format("PK\1\2\x14\3{}{}{}{}{}", shared, number(0, 6), number(mode << 16, 4),
                             number(entries.size(), 4), name);
    entries += fmt::format("PK\3\4{}{}{}", shared, name, content);
  }
  return entries + directory + "PK\5\6" + number(0, 4) + number(members.size(), 2) +
         number(members.size(), 2) + number(directory.size(), 4) + number(entries.size(), 4) +
         number(0, 2);
}

#if OMNIZARR_HAS_HDF5

std::string hdf5_file(const std::vector<std::string>& names) {
  const TempDir folder;
  const Numbers values = counting(8);
  const hsize_t length = values.size();
  const hsize_t chunk = length / 2;
  // Tests damage the records of the earliest format, which HDF5 2 no longer writes by default.
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
  const hid_t file = H5Fcreate((folder / "a.h5").c_str(), H5F_ACC_EXCL, H5P_DEFAULT, access);
  H5Pclose(access);
  const hid_t space = H5Screate_simple(1, &length, nullptr);
  const hid_t scalar = H5Screate(H5S_SCALAR);
  const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(properties, 1, &chunk);
  H5Pset_deflate(properties, 1);
  for (const std::string& name : names) {
    const hid_t dataset =
        H5Dcreate2(file, name.c_str(), H5T_STD_I32LE, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    REQUIRE(H5Dwrite(dataset, H5T_NATIVE_INT32, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()) >= 0);
    const hid_t text = H5Tcreate(H5T_STRING, name.size());
    const hid_t attribute =
        H5Acreate2(dataset, name.c_str(), text, scalar, H5P_DEFAULT, H5P_DEFAULT);
    REQUIRE(H5Awrite(attribute, text, name.data()) >= 0);
    for (const hid_t id : {attribute, text, dataset}) H5Idec_ref(id);
  }
  for (const hid_t id : {properties, scalar, space, file}) H5Idec_ref(id);
  return read_file(folder / "a.h5");
}

#else

std::string hdf5_file(const std::vector<std::string>& /*names*/) { return ""; }

#endif

}  // namespace omnizarr::testing
