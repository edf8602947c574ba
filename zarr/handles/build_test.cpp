#include "omnizarr/build.hpp"

#include <array>
#include <nlohmann/json.hpp>
#include <optional>

#include "omnizarr/zip.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

constexpr std::array<int, 4> built_values{1, 2, 3, 4};

ArrayOptions four_numbers(bool overwrite = false) {
  return {.shape = {4}, .data_type = DataType::of<int>(), .chunks = {2}, .overwrite = overwrite};
}

std::vector<int> built_numbers(const Array& array) {
  const NdArray<int> values = array.read<int>();
  return {values.begin(), values.end()};
}

/// Calls `check` with an empty group of each format, in a folder, in memory and in a zip file.
void in_each_root(const std::function<void(const std::shared_ptr<Store>&, const Group&)>& check) {
  for (const Format format : {Format::v2, Format::v3}) {
    const testing::TempDir folder;
    for (const auto& store : {directory_store(folder / "store"), memory_store(),
                              zip_store(folder / "a.zip", Mode::read_write)}) {
      INFO("v", static_cast<int>(format), " in ", store->describe(""));
      check(store, create_group(store, "", {.format = format}));
    }
  }
}

[[noreturn]] void give_up_building() { throw Error(Errc::cancelled, "given up"); }

TEST_CASE("build: an array appears with its values, shape and attributes, and not before") {
  in_each_root([](const std::shared_ptr<Store>& store, const Group& root) {
    std::optional<Array> kept;
    const Array result = build_array(store, "in/a", four_numbers(), [&](const Array& array) {
      array.write({}, std::span(built_values));
      array.append(std::span(built_values).first(1));
      array.update_attributes({{"unit", "nm"}});
      array.set_dimension_names({"x"});
      CHECK(built_numbers(array) == std::vector{1, 2, 3, 4, 1});
      CHECK_ERROR(open_array(store, "in/a"), Errc::not_found, "");
      kept = array;
    });
    for (const Array& array : {result, root.open_array("in/a")}) {
      CHECK(array.format() == root.format());
      CHECK(built_numbers(array) == std::vector{1, 2, 3, 4, 1});
      CHECK(array.attributes()["unit"] == "nm");
      CHECK(array.dimension_names() == DimensionNames{"x"});
    }
    CHECK_ERROR(kept->write({range(0, 4)}, std::span(built_values)), Errc::invalid_argument,
                "built");
    CHECK_ERROR(kept->read<int>(), Errc::invalid_argument, "built");
    result.write({range(1, 5)}, std::span(built_values));
    CHECK(built_numbers(root.open_array("in/a")) == std::vector{1, 1, 2, 3, 4});
  });
}

TEST_CASE("build: a group appears with its members and attributes") {
  in_each_root([](const std::shared_ptr<Store>& store, const Group& root) {
    build_group(store, "g", {}, [&](const Group& group) {
      group.update_attributes({{"title", "study"}});
      build_group(group, "deep", {}, [](const Group& deep) {
        build_array(deep, "a", four_numbers(), [&](const Array& array) {
          array.write({}, std::span(built_values));
          CHECK(!deep.contains("a"));
        });
      });
      group.create_group("gone");
      group.erase("gone");
      CHECK(group.children().size() == 1);
      CHECK(!store->get(root.format() == Format::v2 ? "g/.zgroup" : "g/zarr.json"));
    });
    const Group group = root.open_group("g");
    CHECK(group.attributes()["title"] == "study");
    CHECK(built_numbers(group.open_array("deep/a")) == std::vector{1, 2, 3, 4});
    CHECK(group.children().size() == 1);
    CHECK(group.quirks().empty());
    CHECK_ERROR(build_group(open_group(store, "g"), "b", {}, [](const Group&) {}), Errc::read_only,
                "");
  });
}

TEST_CASE("build: the new array can be made from the one that it replaces") {
  in_each_root([](const std::shared_ptr<Store>& store, const Group& root) {
    const Array old = root.create_array("a", four_numbers());
    old.write({}, std::span(built_values));
    const auto reverse = [&](const Array& array) {
      array.write({range({}, {}, -1)}, old.read<int>());
      store->flush();
      CHECK(built_numbers(root.open_array("a")) == std::vector{1, 2, 3, 4});
    };
    CHECK(built_numbers(build_array(store, "a", four_numbers(true), reverse)) ==
          std::vector{4, 3, 2, 1});
  });
}

TEST_CASE("build: a zip file that is flushed meanwhile gets only what has been published") {
  const testing::TempDir folder;
  const std::string path = folder / "a.zip";
  for (const bool fails : {false, true}) {
    {
      const auto store = zip_store(path, Mode::read_write);
      const auto populate = [&](const Array& array) {
        array.write({}, std::span(built_values));
        store->set("other", Bytes(std::string("x")));
        store->flush();
        if (fails) array.write({range({}, {}, -1)}, std::span(built_values));
        if (fails) give_up_building();
      };
      if (fails) {
        CHECK_ERROR(build_array(store, "a", four_numbers(true), populate), Errc::cancelled,
                    "given up");
      } else {
        build_array(store, "a", four_numbers(), populate);
      }
    }
    CHECK(built_numbers(open_array(path + "/a")) == std::vector{1, 2, 3, 4});
    CHECK(zip_store(path)->faults("").empty());
  }
}

TEST_CASE("build: consolidated metadata learns of a node only when it is published") {
  in_each_root([](const std::shared_ptr<Store>& store, const Group& root) {
    root.consolidate();
    const auto give_up = [&](const auto& node) {
      node.update_attributes({{"unit", "nm"}});
      CHECK(open_group(store, "").children().empty());
      give_up_building();
    };
    CHECK_ERROR(build_array(store, "a", four_numbers(), give_up), Errc::cancelled, "given up");
    const auto add_member = [&](const Group& group) {
      give_up(group.create_array("a", four_numbers()));
    };
    CHECK_ERROR(build_group(store, "g", {}, add_member), Errc::cancelled, "given up");
    CHECK(open_group(store, "").children().empty());
  });
}

TEST_CASE("build: the old node stays until the new one is complete") {
  in_each_root([](const std::shared_ptr<Store>& store, const Group& root) {
    root.create_array("a", four_numbers()).write({}, std::span(built_values));
    const auto check_old = [&] {
      CHECK(built_numbers(root.open_array("a")) == std::vector{1, 2, 3, 4});
    };
    const auto write_one = [&](const Array& array) {
      array.write({3}, std::span(built_values).first(1));
      check_old();
    };
    CHECK_ERROR(build_array(store, "a", four_numbers(), write_one), Errc::already_exists, "");
    const auto write_and_fail = [&](const Array& array) {
      write_one(array);
      give_up_building();
    };
    for (const char* path : {"a", "new"}) {
      CHECK_ERROR(build_array(store, path, four_numbers(true), write_and_fail), Errc::cancelled,
                  "");
      const auto add_and_fail = [&](const Group& group) {
        write_and_fail(group.create_array("member", four_numbers()));
      };
      CHECK_ERROR(build_group(store, path, {.overwrite = true}, add_and_fail), Errc::cancelled, "");
    }
    check_old();
    CHECK(root.children().size() == 1);
    build_array(store, "a", four_numbers(true), write_one);
    CHECK(built_numbers(root.open_array("a")) == std::vector{0, 0, 0, 1});
  });
}

}  // namespace
}  // namespace omnizarr
