#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "bindings/c/c_testing.hpp"

namespace omnizarr::testing {
namespace {

using Ints = std::vector<std::int32_t>;

/// An array in memory. If it is of int32, it holds 0, 1, 2 and so on.
struct CArray {
  CArray(const char* type, const Lengths& shape) {
    CStore store;
    REQUIRE_OK(oz_store_new_memory(store.out()));
    const Lengths chunks(shape.size(), 2);
    oz_array_options options = c_array_options(store, type, shape);
    options.chunks = chunks.data();
    REQUIRE_OK(oz_create_array("a", &options, node.out()));
    if (std::string_view(type) != "int32") return;
    Ints values(static_cast<std::size_t>(
        std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>())));
    std::iota(values.begin(), values.end(), 0);
    REQUIRE_OK(oz_array_write(node, nullptr, values.data(), 4 * values.size(), nullptr));
  }

  Ints read(const oz_selection* selection, const oz_io_options* options = nullptr) const {
    Lengths shape(OZ_MAX_RANK, 1);
    std::size_t rank = 0;
    REQUIRE_OK(
        oz_array_selection_shape(node, selection, options, shape.data(), shape.size(), &rank));
    Ints values(static_cast<std::size_t>(
        std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>())));
    REQUIRE_OK(oz_array_read(node, selection, values.data(), 4 * values.size(), options));
    return values;
  }

  CNode node;
};

TEST_CASE("every kind of selection reads and writes") {
  const CArray array("int32", {3, 4});
  CSelection selection;
  REQUIRE_OK(oz_selection_new(selection.out()));
  REQUIRE_OK(oz_selection_add_position(selection, -1));
  REQUIRE_OK(oz_selection_add_range(selection, OZ_OPEN_END, OZ_OPEN_END, -2));
  CHECK(array.read(selection) == Ints{11, 9});

  const std::array<std::uint8_t, 4> mask{0, 255, 0, 1};
  const Lengths positions{2, 0};
  REQUIRE_OK(oz_selection_new(selection.out()));
  REQUIRE_OK(oz_selection_add_list(selection, positions.data(), 2));
  REQUIRE_OK(oz_selection_add_mask(selection, mask.data(), 4));
  CHECK(array.read(selection) == Ints{9, 11, 1, 3});

  REQUIRE_OK(oz_selection_new(selection.out()));
  REQUIRE_OK(oz_selection_add_ellipsis(selection));
  REQUIRE_OK(oz_selection_add_list(selection, nullptr, 0));
  CHECK(array.read(selection).empty());

  REQUIRE_OK(oz_selection_new(selection.out()));
  REQUIRE_OK(oz_selection_add_coordinates(selection, positions.data(), 2));
  REQUIRE_OK(oz_selection_add_coordinates(selection, Lengths{1, -1}.data(), 2));
  REQUIRE_OK(oz_array_write(array.node, selection, Ints{-9, -3}.data(), 8, nullptr));
  REQUIRE_OK(oz_selection_parse("::2,1:", selection.out()));
  CHECK(array.read(selection) == Ints{1, 2, -3, -9, 10, 11});

  CHECK(CArray("int32", {}).read(nullptr) == Ints{0});
}

TEST_CASE("column-major memory reads, writes and appends") {
  const CArray array("int32", {2, 3});
  auto options = zeroed<oz_io_options>();
  options.flags = OZ_COLUMN_MAJOR;
  CHECK(array.read(nullptr, &options) == Ints{0, 3, 1, 4, 2, 5});
  REQUIRE_OK(oz_array_append(array.node, 1, 2, Ints{6, 7, 8, 9}.data(), 16, &options));
  CHECK(array.read(nullptr) == Ints{0, 1, 2, 6, 8, 3, 4, 5, 7, 9});
  REQUIRE_OK(oz_array_resize(array.node, Lengths{3, 1}.data(), 2));
  CHECK(array.read(nullptr) == Ints{0, 3, 0});
}

TEST_CASE("strides are taken exactly if every element lies within the memory") {
  const CArray array("int32", {2, 3});
  std::mt19937_64 random(16);
  int taken = 0;
  for (int round = 0; round < 600; ++round) {
    // The rows are apart or interleaved, so that no two elements overlap.
    const auto either_sign = [&](std::int64_t size) { return pick(random, 0, 1) ? size : -size; };
    const std::int64_t step = pick(random, 1, 3);
    const Lengths strides = round % 2 == 0 ? Lengths{either_sign(12 * step), either_sign(4 * step)}
                                           : Lengths{either_sign(4 * step), either_sign(8 * step)};
    const std::int64_t first = pick(random, 0, 15);
    Ints memory(static_cast<std::size_t>(pick(random, 1, 24)), -1);
    Ints expected = memory;
    bool fits = true;
    for (std::int32_t i = 0; i < 6; ++i) {
      const std::int64_t at = first + (i / 3 * strides[0] + i % 3 * strides[1]) / 4;
      fits = fits && at >= 0 && at < std::ssize(memory);
      if (fits) expected[static_cast<std::size_t>(at)] = i;
    }
    auto options = zeroed<oz_io_options>();
    options.byte_strides = strides.data();
    options.stride_count = 2;
    options.byte_offset = static_cast<std::size_t>(4 * first);
    CHECK(oz_array_read(array.node, nullptr, memory.data(), 4 * memory.size(), &options) ==
          (fits ? OZ_OK : OZ_INVALID_ARGUMENT));
    if (fits) CHECK(memory == expected);
    taken += fits ? 1 : 0;
  }
  CHECK(taken > 50);

  std::int32_t one = 7;
  auto options = zeroed<oz_io_options>();
  const auto write_with = [&](const Lengths& strides) {
    options.byte_strides = strides.data();
    options.stride_count = strides.size();
    return oz_array_write(array.node, nullptr, &one, sizeof one, &options);
  };
  CHECK_STATUS(write_with({0, INT64_MIN}), OZ_INVALID_ARGUMENT, "outside");
  CHECK_STATUS(write_with({INT64_MAX, INT64_MAX}), OZ_INVALID_ARGUMENT, "outside");
  CHECK_STATUS(write_with({0}), OZ_INVALID_ARGUMENT, "stride_count");
  const Lengths repeating{0, 0};
  REQUIRE_OK(write_with(repeating));
  CHECK(array.read(nullptr) == Ints(6, 7));
  CHECK_STATUS(oz_array_read(array.node, nullptr, &one, 4, &options), OZ_INVALID_ARGUMENT,
               "overlap");
}

TEST_CASE("another type needs a cast, and a field has its own type") {
  const CArray array("int32", {1});
  const double value = 2.5;
  auto options = zeroed<oz_io_options>();
  options.data_type = "float64";
  const auto write_with = [&](std::int64_t flags) {
    options.flags = flags;
    return oz_array_write(array.node, nullptr, &value, sizeof value, &options);
  };
  CHECK_STATUS(write_with(0), OZ_INVALID_ARGUMENT, "float64");
  CHECK_STATUS(write_with(OZ_CAST_EXACT), OZ_OUT_OF_RANGE, "2.5");
  CHECK_STATUS(write_with(OZ_CAST_EXACT | OZ_CAST_NEAREST), OZ_INVALID_ARGUMENT, "both");
  REQUIRE_OK(write_with(OZ_CAST_NEAREST));
  CHECK(array.read(nullptr) == Ints{2});

  const CArray records(R"([["id", "<i4"], ["at", [["x", "<i4"], ["y", "<i4"]]]])", {2});
  REQUIRE_OK(oz_array_write(records.node, nullptr, Ints{1, 2, 3, 4, 5, 6}.data(), 24, nullptr));
  options = zeroed<oz_io_options>();
  options.field = "id";
  CHECK(records.read(nullptr, &options) == Ints{1, 4});
  options.field = R"(["at", "y"])";
  CHECK(records.read(nullptr, &options) == Ints{3, 6});
}

TEST_CASE("strings are offsets and bytes") {
  for (const char* type : {"string", "bytes", "<U3", "S3"}) {
    CAPTURE(type);
    const CArray array(type, {1, 2});
    const std::string bytes("?ab\xC3\xA9x\0y", 8);
    auto options = zeroed<oz_io_options>();
    REQUIRE_OK(oz_array_write_strings(array.node, nullptr, Lengths{1, 3, 3}.data(), 2, bytes.data(),
                                      bytes.size(), nullptr));
    REQUIRE_OK(oz_array_append_strings(array.node, 0, 1, Lengths{3, 5, 8}.data(), 2, bytes.data(),
                                       bytes.size(), nullptr));
    CStrings strings;
    options.flags = OZ_COLUMN_MAJOR;
    REQUIRE_OK(oz_array_read_strings(array.node, nullptr, &options, strings.out()));
    CHECK(strings_of(strings) == std::vector<std::string>{"ab", "\xC3\xA9", "", bytes.substr(5)});
    CText last;
    REQUIRE_OK(oz_strings_get(strings, 3, last.out()));
    CHECK(string_of(last) == bytes.substr(5));
  }

  const CArray text("string", {2});
  for (const Lengths& offsets : {Lengths{0, 2, 1}, Lengths{-1, 0, 1}, Lengths{0, 1, 3}}) {
    CHECK_STATUS(oz_array_write_strings(text.node, nullptr, offsets.data(), 2, "ab", 2, nullptr),
                 OZ_INVALID_ARGUMENT, "offsets");
  }
  std::array<char, 2 * sizeof(std::string)> memory{};
  CHECK_STATUS(oz_array_read(text.node, nullptr, memory.data(), memory.size(), nullptr),
               OZ_INVALID_ARGUMENT, "_strings");
  CStrings strings;
  CHECK_STATUS(oz_array_read_strings(CArray("int32", {1}).node, nullptr, nullptr, strings.out()),
               OZ_INVALID_ARGUMENT, "found int32");
  CHECK_STATUS(oz_array_write_strings(CArray("S1", {1}).node, nullptr, Lengths{0, 2}.data(), 1,
                                      "ab", 2, nullptr),
               OZ_OUT_OF_RANGE, "");
}

TEST_CASE("a progress function follows a read, and can cancel it") {
  const CArray array("int32", {40, 4});
  Lengths seen;
  auto options = zeroed<oz_io_options>();
  options.progress_user = &seen;
  options.progress = [](void* user, std::int64_t done, std::int64_t total) -> std::int32_t {
    *static_cast<Lengths*>(user) = {done, total};
    return 0;
  };
  Ints values = array.read(nullptr, &options);
  CHECK(seen == Lengths{640, 640});
  options.progress = [](void*, std::int64_t, std::int64_t) -> std::int32_t { return 1; };
  CHECK_STATUS(oz_array_read(array.node, nullptr, values.data(), 640, &options), OZ_CANCELLED, "");
  CHECK_STATUS(oz_array_append(array.node, 0, 40, values.data(), 640, &options), OZ_CANCELLED, "");
  CHECK(lengths_from(oz_array_shape, array.node) == Lengths{40, 4});
}

}  // namespace
}  // namespace omnizarr::testing
