// The operations on whole hierarchies, called with handles and stores instead of paths.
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
