// No key, zip entry or name of a node leads outside its store.
#include "core/json.hpp"
#include "tests/guarantees/guarantee_testing.hpp"

namespace omnizarr::testing {
namespace {

const std::string v2_group = R"({"zarr_format": 2})";

/// A store at deep/in, with names that try to reach the array `secret` beside it, or the folders
/// above.
struct Enclosure {
  Enclosure() {
    save_tree(folder.path(), {{"deep/secret/.zarray", zarray_with()},
                              {"deep/secret/0", "\x6f\x6f\x6f\x6f"},
                              {"deep/0", "\x6f\x6f\x6f\x6f"}});
  }

  /// Runs every command on `store`. None may crash, print the secret, or write outside its
  /// destination.
  void check_contained(const std::string& store) const {
    const auto outside = [&] {
      Tree tree = load_tree(folder.path());
      std::erase_if(tree, [&](const auto& entry) {
        return entry.first.starts_with("deep/" + store) || entry.first.starts_with("deep/out");
      });
      return tree;
    };
    const Tree before = outside();
    for (const char* command :
         {"info {0} --json", "read {0}", "validate {0}", "diff {0} secret", "convert {0} out",
          "convert {0} out2 --format 2", "convert {0} out.zip", "validate {0} --fix",
          "attrs {0} --set a=1", "consolidate {0}", "convert {0} --in-place"}) {
      const std::string line = "omnizarr " + fmt::format(fmt::runtime(command), store);
      const Outcome outcome = run_shell(line, folder / "deep");
      INFO(line, "\n", outcome.err, outcome.out);
      CHECK(outcome.exit_code <= 3);
      CHECK(outcome.out.find("111, 111") == std::string::npos);
      CHECK(differences(outside(), before) == "");
    }
    for (const auto& [path, content] : load_tree(folder.path())) {
      if (path.starts_with("deep/out"))
        CHECK_MESSAGE(content.find("oooo") == std::string::npos, path);
    }
  }

  TempDir folder;
};

TEST_CASE_FIXTURE(Enclosure, "containment: keys and names that the library is given") {
  const std::shared_ptr<Store> store = directory_store(folder / "deep/in");
  const Group root = create_group(store, "", {.format = Format::v2});
  const Tree before = load_tree(folder.path());
  for (const std::string& name : {std::string(".."), std::string("../secret"),
                                  std::string("a/../../secret"), std::string("..\0a", 4)}) {
    INFO(name);
    const auto refused = [](const std::function<void()>& action) {
      check_error(action, Errc::invalid_argument, "not a key");
    };
    refused([&] { store->get(name + "/0"); });
    refused([&] { store->set(name + "/0", {}); });
    refused([&] { store->erase(name + "/0", {}); });
    refused([&] { store->erase_prefix(name + "/"); });
    refused([&] { store->list(name + "/", [](const StoreEntry&) { return true; }); });
    refused([&] { open_array(store, name); });
    refused([&] { create_array(store, name, {.shape = {1}, .overwrite = true}); });
    refused([&] { root.open_array(name); });
    refused([&] { root.contains(name); });
    refused([&] { root.create_array(name, {.shape = {1}, .overwrite = true}); });
    refused([&] { root.create_group(name, {.overwrite = true}); });
    refused([&] { root.erase(name); });
  }
  // An absolute path is taken as relative to the store's root.
  CHECK(!root.contains(folder / "deep/secret"));
  CHECK_ERROR(store->get(folder / "deep/0"), Errc::invalid_argument, "not a key");
  CHECK(differences(load_tree(folder.path()), before) == "");
}

TEST_CASE_FIXTURE(Enclosure, "containment: names in v2 consolidated metadata") {
  save_tree(folder / "deep/in",
            {{".zgroup", v2_group},
             {".zmetadata", fmt::format(R"({{"zarr_consolidated_format": 1, "metadata": {{
                 ".zgroup": {0}, "../secret/.zarray": {1}, "../../new/.zarray": {1}}}}})",
                                        v2_group, zarray_with())}});
  check_shell_fails("omnizarr info in", folder / "deep", 1, "not a key");
  check_contained("in");
}

TEST_CASE_FIXTURE(Enclosure, "containment: names in v3 consolidated metadata") {
  const std::string array = R"({"zarr_format": 3, "node_type": "array", "shape": [4],
      "data_type": "uint8", "fill_value": 0, "codecs": [{"name": "bytes"}],
      "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [4]}},
      "chunk_key_encoding": {"name": "v2"}})";
  for (const std::string& name : {std::string("../secret"), folder / "deep/secret"}) {
    write_file(folder / "deep/in/zarr.json",
               fmt::format(R"({{"zarr_format": 3, "node_type": "group", "consolidated_metadata": {{
                   "kind": "inline", "must_understand": false, "metadata": {{{}: {}}}}}}})",
                           quote_json(name), array));
    check_contained("in");
  }
}

TEST_CASE_FIXTURE(Enclosure, "containment: the separator of a chunk's key") {
  save_tree(folder / "deep/in",
            {{"0/", ""}, {".zarray", zarray_with(R"({"shape": [1, 4], "chunks": [1, 4],
                                         "dimension_separator": "/../../"})")}});
  check_shell_fails("omnizarr read in", folder / "deep", 1, "dimension_separator");
  check_contained("in");
}

TEST_CASE_FIXTURE(Enclosure, "containment: names in the 2020 draft") {
  const std::string array = R"({"shape": [4], "data_type": "u1", "chunk_memory_layout": "C",
      "chunk_grid": {"type": "regular", "chunk_shape": [4], "separator": "/"}, "fill_value": 1,
      "extensions": [], "attributes": {}})";
  save_tree(folder / "deep/in", {{"zarr.json", R"({"extensions": [], "metadata_key_suffix": ".json",
                 "zarr_format": "https://purl.org/zarr/spec/protocol/core/3.0",
                 "metadata_encoding": "https://purl.org/zarr/spec/protocol/core/3.0"})"},
                                 {"meta/root/a.array.json", array},
                                 {"meta/root/...array.json", array}});
  check_contained("in");
}

TEST_CASE_FIXTURE(Enclosure, "containment: zip entries") {
  std::vector<ZipMember> members{
      {".zgroup", v2_group}, {"a/.zarray", zarray_with()}, {"a/0", "abcd"}};
  for (const std::string& above : {std::string("../new/"), std::string("a/../../new/"),
                                   std::string("..\\new\\"), folder / "new/"}) {
    members.push_back({above + ".zarray", zarray_with()});
    members.push_back({above + "0", "abcd"});
  }
  write_file(folder / "deep/in.zip", zip_file(members));
  CHECK(open_group(folder / "deep/in.zip").children().size() == 1);
  check_contained("in.zip");
  CHECK(shell_output("omnizarr read out/a", folder / "deep") == "[97, 98, 99, 100]\n");

  write_file(folder / "deep/link.zip",
             zip_file({{".zarray", zarray_with()}, {"0", "../0", 0120777}}));
  check_shell_fails("omnizarr read link.zip", folder / "deep", 1, "symbolic link");
}

TEST_CASE_FIXTURE(Enclosure, "containment: names in an HDF5 file" * doctest::skip(!has_hdf5)) {
  for (const char* name : {"..", "zarr.json", ".zgroup", ".omnizarr-x"}) {
    INFO(name);
    write_file(folder / "deep/in.h5", hdf5_file({"a", name}));
    check_contained("in.h5");
    // A member whose name Zarr does not allow is refused or reported, and never silently dropped.
    for (const char* format : {"2", "3"}) {
      const Outcome outcome = run_omnizarr(
          {"convert", "in.h5", "out3", "--overwrite", "--format", format}, folder / "deep");
      INFO(outcome.err);
      CHECK((outcome.err.find(name) != std::string::npos ||
             (outcome.exit_code == 0 && open_group(folder / "deep/out3").children().size() == 2)));
    }
  }
}

}  // namespace
}  // namespace omnizarr::testing
