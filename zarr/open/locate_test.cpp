// URL schemes of a program's own.
#include <numeric>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"

namespace omnizarr {
namespace {

/// Serves mem://one/ and mem://two/ from memory.
struct MemoryScheme {
  std::map<std::string, std::shared_ptr<Store>> stores{{"one", memory_store()},
                                                       {"two", memory_store()}};
  std::vector<StoreRequest> requests{};
  Context context{{.schemes = {{"mem", [this](const StoreRequest& request) {
                                  requests.push_back(request);
                                  const auto found = stores.find(request.authority);
                                  return found == stores.end() ? nullptr : found->second;
                                }}}}};

  Array create(const std::string& url) const {
    const Array array = create_array(
        url, {.shape = {6}, .data_type = DataType::of<int>(), .chunks = {4}, .context = context});
    std::vector<int> values(6);
    std::iota(values.begin(), values.end(), 10);
    array.write({}, std::span(values));
    return array;
  }
};

TEST_CASE("a URL of the program's own scheme leads into its store") {
  MemoryScheme scheme;
  const Array array = scheme.create("mem://one/a.zarr/x y/%41?token=secret");
  CHECK(array.path() == "mem://one/a.zarr/x y/%41");
  CHECK(scheme.requests.front().url == "mem://one/a.zarr/x y/%41?token=secret");
  CHECK(scheme.requests.front().writes);
  CHECK(open_array(scheme.stores["one"], "a.zarr/x y/%41").read<int>()(5) == 15);

  const OpenOptions options{.context = scheme.context};
  CHECK(open_group("mem://one/a.zarr/", options).children().at(0).name == "x y");
  CHECK(open_array("mem://one/a.zarr/x y/%41/zarr.json", options).read<int>()(0) == 10);
  CHECK_FALSE(scheme.requests.back().writes);
}

TEST_CASE("convert and diff take URLs of the program's own scheme") {
  MemoryScheme scheme;
  scheme.create("mem://one/a");
  convert("mem://one/a", "mem://two/a", {.format = Format::v2, .context = scheme.context});
  const Array copy = open_array(scheme.stores["two"], "a");
  CHECK(copy.format() == Format::v2);
  CHECK(copy.read<int>()(5) == 15);
  CHECK(diff("mem://one/a", "mem://two/a", {.context = scheme.context}).equal);
  CHECK_ERROR(convert("mem://one/a", "mem://one/a", {.overwrite = true, .context = scheme.context}),
              Errc::invalid_argument, "source");
}

TEST_CASE("the factory of a scheme is told of every operation that writes") {
  MemoryScheme scheme;
  create_array(scheme.stores["one"], "", {.shape = {6}, .format = Format::v2});
  convert_in_place("mem://one/", {.format = Format::v3, .context = scheme.context});
  CHECK(scheme.requests.back().writes);
  validate("mem://one/", {.context = scheme.context});
  CHECK(!scheme.requests.back().writes);
  validate("mem://one/", {.fix = true, .context = scheme.context});
  CHECK(scheme.requests.back().writes);
}

TEST_CASE("a URL of the program's own scheme that leads nowhere is an error") {
  MemoryScheme scheme;
  const OpenOptions options{.context = scheme.context};
  CHECK_ERROR(open_array("mem://three/a?token=secret", options), Errc::not_found,
              "mem://three/a: there is no such store");
  CHECK_ERROR(open_array("mem://one/a/../b", options), Errc::invalid_argument, "not a key");
  CHECK_ERROR(open_array("mem://one/a"), Errc::unsupported, "no store handles the URL scheme");
}

TEST_CASE("the program's scheme takes precedence over a built-in one") {
  MemoryScheme scheme;
  scheme.create("mem://one/a");
  const Context context(
      {.schemes = {{"http", [&](const StoreRequest&) { return scheme.stores["one"]; }}}});
  CHECK(open_array("http://127.0.0.1:1/a", {.context = context}).read<int>()(1) == 11);
}

}  // namespace
}  // namespace omnizarr
