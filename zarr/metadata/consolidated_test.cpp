#include "zarr/metadata/consolidated.hpp"

#include <unistd.h>

#include <thread>

#include "zarr/metadata/attributes.hpp"
#include "zarr/metadata/document_testing.hpp"
#include "zarr/metadata/documents.hpp"

namespace omnizarr::testing {
namespace {

const OpenOptions writing{.mode = Mode::read_write};

/// Whether the group's consolidated metadata is what consolidating again would give.
bool is_fresh(const std::string& path, Format format) {
  const Location group = locate(path, Mode::read);
  const auto copy =
      Consolidated::of_group(group, format, read_document(group, "zarr.json").value_or(""));
  Consolidated::Documents expected = Consolidated::collect(group, format).documents();
  expected.erase(group.key("zarr.json"));
  return copy && copy->documents() == expected;
}

void consolidate_at(const std::string& path, Format format) {
  consolidate(locate(path, Mode::read_write), format, false);
}

TEST_CASE("consolidated metadata stays fresh through every change") {
  for (const Format format : {Format::v2, Format::v3}) {
    for (const bool by_own_path : {true, false}) {
      const TempDir folder;
      const std::string root = folder / "root";
      const Group group = create_group(root, {.format = format});
      group.create_group("g");
      consolidate_at(root, format);
      consolidate_at(root + "/g", format);
      const auto check_fresh = [&](const char* step) {
        INFO(std::string(step), " in v", static_cast<int>(format), ", by own path: ", by_own_path);
        CHECK(is_fresh(root, format));
        CHECK(is_fresh(root + "/g", format));
      };
      const auto create = [&](const ArrayOptions& options) {
        return by_own_path ? create_array(root + "/g/h/a", options)
                           : group.create_array("g/h/a", options);
      };
      create({.shape = {2}, .dimension_names = {"x"}, .format = format});
      check_fresh("create");
      create({.shape = {3}, .format = format, .overwrite = true});
      check_fresh("overwrite");
      const Array array =
          by_own_path ? open_array(root + "/g/h/a", writing) : group.open_array("g/h/a");
      array.resize({5});
      check_fresh("resize");
      const std::vector<double> values = {1, 2};
      array.append({values.data(), DataType::of<double>(), {2}});
      check_fresh("append");
      array.set_dimension_names({"t"});
      check_fresh("dimension names");
      const Group inner = by_own_path ? open_group(root + "/g", writing) : group.open_group("g");
      inner.update_attributes(*parse_shared_json(R"({"a": 1})"));
      group.update_attributes(*parse_shared_json(R"({"b": 1})"));
      check_fresh("attributes");
      CHECK(open_group(root).open_array("g/h/a").size() == 7);
      inner.erase("h");
      check_fresh("erase");
      CHECK(open_group(root).open_group("g").children().empty());
    }
  }
}

TEST_CASE("consolidated metadata stays fresh by any path to a node") {
  for (const Format format : {Format::v2, Format::v3}) {
    const TempDir folder;
    const std::string root = folder / "root";
    const std::string array = root + "/gap/g/a";
    create_group(root, {.format = format}).create_array("gap/g/a", {.shape = {1}});
    REQUIRE(unlink((root + "/gap/" + std::string(document_name(format, false))).c_str()) == 0);
    consolidate_at(root, format);

    open_array(array, writing).resize({2});
    CHECK(open_group(root).open_array("gap/g/a").size() == 2);

    REQUIRE(symlink(array.c_str(), (folder / "link").c_str()) == 0);
    open_array(folder / "link", writing).resize({3});
    CHECK(open_group(root).open_array("gap/g/a").size() == 3);

    const Format other = format == Format::v2 ? Format::v3 : Format::v2;
    create_array(array, {.shape = {4}, .format = other, .overwrite = true});
    CHECK(open_group(root).open_array("gap/g/a").size() == 4);
  }
}

TEST_CASE("writers of different nodes do not lose one another's copies") {
  for (const Format format : {Format::v2, Format::v3}) {
    const TempDir folder;
    const Group group = create_group(folder / "root", {.format = format});
    consolidate_at(folder / "root", format);
    std::vector<std::jthread> writers;
    for (const std::string name : {"a", "b", "c", "d"}) {
      writers.emplace_back([&group, name] {
        for (const char* number : {"1", "2", "3"})
          group.create_array(name + number, {.shape = {1}});
      });
    }
    writers.clear();
    CHECK(open_group(folder / "root").children().size() == 12);
    CHECK(is_fresh(folder / "root", format));
  }
}

TEST_CASE("a group's members come from its consolidated metadata, unless that is declined") {
  const auto store =
      store_of({{".zgroup", v2_group},
                {"a/.zarray", v2_document({{"shape", "[9]"}})},
                {".zmetadata", R"({"zarr_consolidated_format": 1, "metadata": {"a\/.zarray": )" +
                                   v2_document() + "}}"}});
  CHECK(open_group(store, "").open_array("a").size() == 2);
  CHECK(open_group(store, "", {.consolidated = false}).open_array("a").size() == 9);
  CHECK(open_group(store, "", writing).open_array("a").size() == 9);
}

TEST_CASE("consolidating names a damaged document, and changes nothing") {
  const Keys keys = {{".zgroup", v2_group}, {"a/.zarray", "{"}};
  const auto store = store_of(keys);
  CHECK_ERROR(consolidate(locate(store, ""), Format::v2, false), Errc::invalid_metadata,
              "a/.zarray");
  CHECK((keys_of(*store) == keys));
}

TEST_CASE("a change of attributes keeps the text of everything else") {
  const std::vector<std::string> kept = {R"("nan": NaN)",
                                         R"("big": 123456789012345678901234567890)",
                                         R"("list": [1.10,  -Infinity])", "\"unit\": \"\u00b5m\""};
  std::string attributes = R"({"old": 1)";
  for (const std::string& member : kept) attributes += ", " + member;
  attributes += "}";
  for (const Keys& keys : {Keys{{".zarray", v2_document()}, {".zattrs", attributes}},
                           v3_keys({{"attributes", attributes}})}) {
    const auto store = store_of(keys);
    const Array array = open_array(store, "", writing);
    array.update_attributes(*parse_shared_json(R"({"new": "\u00e9"})"), {"old", "absent"});
    const std::string text = keys_of(*store).rbegin()->second;
    for (const std::string& member : kept) CHECK(text.find(member) != std::string::npos);
    CHECK(text.find(R"("new": "\u00e9")") != std::string::npos);
    CHECK(text.find("old") == std::string::npos);

    CHECK_ERROR(array.update_attributes(*parse_shared_json(R"({"x": [NaN]})")),
                Errc::invalid_argument, "/x/0");
    CHECK_ERROR(array.set_dimension_names({"y", "x"}), Errc::invalid_argument, "2 dimension names");
    CHECK_ERROR(open_array(store, "").set_dimension_names({"x"}), Errc::read_only, "reading only");
    CHECK(keys_of(*store).rbegin()->second == text);
  }
}

}  // namespace
}  // namespace omnizarr::testing
