// The operations on whole hierarchies, called with handles and stores instead of paths.
#include <algorithm>
#include <array>

#include "omnizarr/omnizarr.hpp"
#include "zarr/metadata/document_testing.hpp"

namespace omnizarr::testing {
namespace {

constexpr std::array<std::int16_t, 6> study_values{1, 2, 3, 4, 5, 6};

/// A group with an attribute, and the array "day/a" of three chunks.
Group make_study(const std::shared_ptr<Store>& store, const std::string& path,
                 const GroupOptions& options = {}) {
  Group root = create_group(store, path, options);
  root.update_attributes_text(R"({"id": 1267650600228229401496703205377})");
  root.create_array("day/a",
                    {.shape = {6}, .data_type = DataType::of<std::int16_t>(), .chunks = {2}})
      .write({}, std::span(study_values));
  return root;
}

/// Another object for the same keys, as a user's logging wrapper is.
std::shared_ptr<Store> wrapped(const std::shared_ptr<Store>& store) {
  return std::make_shared<ForwardingStore>(store);
}

void check_study_copy(const Group& source, const Group& copy) {
  const NdArray<std::int16_t> values = copy.open_array("day/a").read<std::int16_t>();
  CHECK(std::ranges::equal(values, study_values));
  CHECK(copy.attributes_text().find("1267650600228229401496703205377") != std::string::npos);
  CHECK(diff(source, copy).equal);
  CHECK(validate(copy).findings.empty());
}

TEST_CASE("convert goes from any store to any other") {
  const TempDir folder;
  int count = 0;
  const auto new_stores = [&] {
    const std::string path = folder / std::to_string(++count);
    return std::vector{memory_store(), wrapped(memory_store()), directory_store(path),
                       wrapped(directory_store(path + "w")),
                       zip_store(path + ".zip", Mode::read_write)};
  };
  const ConvertOptions options{
      .format = Format::v3, .chunks = {3}, .shards = Shape{6}, .verify = true};
  for (const std::string path : {"", "in/here"}) {
    for (const auto& from : new_stores()) {
      const Group source = make_study(from, path, {.format = Format::v2});
      for (const auto& to : new_stores()) {
        INFO(from->describe(path) << " to " << to->describe(path));
        CHECK(convert(source, to, path, options).arrays.at(0).chunks_encoded == 2);
        check_study_copy(source, open_group(to, path));
        CHECK(open_group(to, path).open_array("day/a").shards() == Shape{6});
        CHECK_ERROR(convert(source, to, path), Errc::already_exists, "");
        convert(source, to, path, {.format = Format::v3, .overwrite = true});
        check_study_copy(source, open_group(to, path));
        CHECK(open_group(to, path).open_array("day/a").shards().empty());
      }
      const std::string copy = folder / (std::to_string(++count) + ".zarr");
      convert(source, copy, options);
      check_study_copy(source, open_group(copy));
    }
  }
}

TEST_CASE("convert refuses a destination that overlaps its source, in any store") {
  const TempDir folder;
  for (const auto& store : {memory_store(), directory_store(folder / "d"),
                            zip_store(folder / "z.zip", Mode::read_write)}) {
    INFO(store->describe(""));
    const Group source = make_study(store, "top/study");
    const Keys before = keys_of(*store);
    for (const auto& to : {store, wrapped(store)}) {
      for (const char* path : {"", "top", "top/study", "top/study/day", "top/study/new"}) {
        CHECK_ERROR(convert(source, to, path, {.overwrite = true}), Errc::invalid_argument,
                    "overlaps the source");
      }
    }
    CHECK((keys_of(*store) == before));
    convert(source, store, "top/study2");
    check_study_copy(source, open_group(store, "top/study2"));
    store->flush();
  }
  const Group on_disk = open_group(directory_store(folder / "d/top"), "study");
  CHECK_ERROR(convert(on_disk, folder / "d/top/study/new"), Errc::invalid_argument, "overlaps");
  CHECK_ERROR(convert(on_disk, directory_store(folder / "d/top/study/day"), "new"),
              Errc::invalid_argument, "overlaps");
  CHECK_ERROR(convert(open(folder / "z.zip/top/study"), folder.path(), {.overwrite = true}),
              Errc::invalid_argument, "overlaps");

  const auto memory = memory_store();
  const Context context(
      ContextOptions{.schemes = {{"own", [&](const StoreRequest&) { return wrapped(memory); }}}});
  CHECK_ERROR(convert(make_study(memory, "s"), "own://host/s/new", {.context = context}),
              Errc::invalid_argument, "overlaps");
}

TEST_CASE("convert into a store runs in parts, and a dry run writes nothing") {
  const Group source = make_study(memory_store(), "");
  const auto store = memory_store();
  CHECK(convert(source, store, "", {.dry_run = true}).arrays.size() == 1);
  CHECK(keys_of(*store).empty());
  for (const std::uint32_t number : {1U, 2U})
    convert(source, store, "", {.part = WorkPart{number, 2}});
  convert(source, store, "", {.finish_parts = true});
  check_study_copy(source, open_group(store, ""));
}

TEST_CASE("convert_in_place takes a writable handle") {
  const auto store = memory_store();
  const Group source = make_study(store, "", {.format = Format::v2});
  CHECK_ERROR(convert_in_place(open(store, "")), Errc::read_only, "Mode::read_write");
  convert_in_place(source);
  CHECK(open(store, "").format() == Format::v3);
  check_study_copy(make_study(memory_store(), ""), open_group(store, ""));
}

TEST_CASE("diff compares handles in any stores, as they are now") {
  const TempDir folder;
  const Group a = make_study(memory_store(), "a");
  const Group b = make_study(directory_store(folder.path()), "b", {.format = Format::v2});
  CHECK(diff(a, b).equal);

  const Array stale = b.open_array("day/a");
  b.open_array("day/a").write({4}, std::span(study_values).first(1));
  const DiffReport report = diff(a, b);
  CHECK(report.arrays.at(0).path == "day/a");
  CHECK(report.arrays.at(0).differing == 1);
  CHECK(report.arrays.at(0).first.at(0).a == "5");
  CHECK(report.arrays.at(0).first.at(0).b == "1");

  b.open_array("day/a").resize({4});
  CHECK(diff(a.open("day/a"), stale).metadata.at(0).member == "shape");
  b.erase("day");
  CHECK_ERROR(diff(a, stale), Errc::not_found, "the array has been erased");
}

TEST_CASE("an operation uses the handle's Context unless it is given another") {
  const Context own(ContextOptions{.threads = 1});
  const Context other(ContextOptions{.max_chunk_bytes = 2});
  const Group root = make_study(memory_store(), "", {.context = own});
  const std::uint64_t before = own.statistics().bytes_decoded;
  CHECK(diff(root, root).equal);
  CHECK(own.statistics().bytes_decoded > before);
  CHECK_ERROR(diff(root, root, {.context = other}), Errc::limit_exceeded, "");
  CHECK(validate(root).valid);
  CHECK(validate(root, {.context = other}).findings.at(0).id == "limit-exceeded");
}

TEST_CASE("validate repairs through a writable handle only") {
  const Keys keys = v2_keys({{"fill_value", "7.0"}});
  const auto store = store_of(keys);
  const ArrayOrGroup readable = open(store, "");
  CHECK_ERROR(validate(readable, {.fix = true}), Errc::read_only, "Mode::read_write");
  const ValidationReport planned = validate(readable, {.fix = true, .dry_run = true});
  CHECK(!planned.valid);
  CHECK(planned.findings.at(0).id == "fill-float-for-int");
  CHECK(planned.repairs.at(0).status == Repair::Status::planned);
  CHECK((keys_of(*store) == keys));

  const ValidationReport fixed =
      validate(open_array(store, "", {.mode = Mode::read_write}), {.fix = true});
  CHECK(fixed.valid);
  CHECK(fixed.repairs.at(0).status == Repair::Status::done);
  CHECK(fixed.repairs.at(0).findings == std::vector<std::string>{"fill-float-for-int"});
  CHECK(open_array(store, "", {.strict = true}).quirks().empty());
}

TEST_CASE("validate finishes a zip file that it has repaired by its path") {
  const TempDir folder;
  zip_store(folder / "a.zip", Mode::read_write)
      ->set(".zarray", Bytes(v2_document({{"fill_value", "7.0"}})));
  CHECK(!validate(folder / "a.zip").valid);
  CHECK(validate(folder / "a.zip", {.fix = true}).valid);
  CHECK(validate(folder / "a.zip").valid);
}

TEST_CASE("validate can be divided into parts, and stopped") {
  const Group root = make_study(memory_store(), "");
  const std::uint64_t first = validate(root, {.part = WorkPart{1, 2}}).chunks_checked;
  CHECK(first == 2);
  CHECK(validate(root, {.part = WorkPart{2, 2}}).chunks_checked == 3 - first);
  CHECK_ERROR(validate(root, {.fix = true, .part = WorkPart{1, 2}}), Errc::invalid_argument,
              "every chunk");

  std::stop_source stop;
  const ValidateOptions stopping{
      .progress = [&](std::uint64_t, std::uint64_t) { stop.request_stop(); },
      .stop = stop.get_token(),
      .context = Context(ContextOptions{.threads = 1})};
  CHECK_ERROR(validate(root, stopping), Errc::cancelled, "stop");
  CHECK_ERROR(validate(root, {.metadata_only = true, .stop = stop.get_token()}), Errc::cancelled,
              "stop");
}

TEST_CASE("a group consolidates the metadata below it") {
  for (const Format format : {Format::v2, Format::v3}) {
    const auto store = memory_store();
    const bool is_v2 = format == Format::v2;
    // The copies in v2 include the root's own documents.
    CHECK(make_study(store, "", {.format = format}).consolidate() == (is_v2 ? 4 : 2));
    CHECK(validate(store, "").valid);
    store->erase(is_v2 ? "day/a/.zarray" : "day/a/zarr.json", {});
    CHECK(open_group(store, "").open_array("day/a").shape() == Shape{6});
    CHECK_ERROR(open_group(store, "").consolidate(), Errc::read_only, "reading only");
  }
}

}  // namespace
}  // namespace omnizarr::testing
