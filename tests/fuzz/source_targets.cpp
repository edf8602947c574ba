// A netCDF-3 file, a kerchunk reference file, and a Deflate64 stream.
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "core/bytes.hpp"
#include "tests/fuzz/mutation.hpp"
#include "tests/fuzz/store_checks.hpp"
#include "zarr/foreign/references/reference_store.hpp"
#include "zarr/store/keys.hpp"
#include "zarr/zip/deflate64.hpp"

namespace omnizarr::fuzz {
namespace {

void run_netcdf3(std::string_view input) {
  // Anything else would go to libhdf5.
  if (!input.starts_with("CDF") || input.find("\x89HDF") != std::string_view::npos) return;
  const std::shared_ptr<Store> store = memory_store();
  store->set("a.nc", Bytes(std::string(input)));
  Random random = random_for(input);
  check_store(store, "a.nc", {.thorough = true}, random);
}

/// A file with a fixed variable and two record variables, each of three elements of `type`.
std::string netcdf3_seed(char version, std::uint64_t type) {
  constexpr std::uint64_t data_offset = 600;
  std::string file = std::string("CDF") + version;
  const auto put = [&](std::uint64_t number, bool is_wide) {
    for (int shift = is_wide ? 56 : 24; shift >= 0; shift -= 8)
      file += static_cast<char>(number >> shift);
  };
  const auto count = [&](std::uint64_t number) { put(number, version == 5); };
  const auto list = [&](std::uint64_t tag, std::uint64_t length) {
    put(tag, false);
    count(length);
  };
  const auto name = [&](char letter) {
    count(1);
    file.append(1, letter).append(3, '\0');
  };
  const auto attributes = [&] {
    list(12, 1);
    name('u');
    put(type, false);
    count(type == 6 ? 1 : 2);
    file += type == 3 ? "abcd" : "abcdefgh";
  };
  count(2);
  list(10, 2);
  name('t');
  count(0);
  name('x');
  count(3);
  attributes();
  list(11, 3);
  const std::uint64_t size = type == 3 ? 8 : type == 6 ? 24 : 12;
  for (std::uint64_t variable = 0; variable < 3; ++variable) {
    name("abc"[variable]);
    count(variable == 0 ? 1 : 2);
    if (variable != 0) count(0);
    count(1);
    attributes();
    put(type, false);
    count(size);
    put(data_offset + variable * size, version != 1);
  }
  file.resize(data_offset);
  for (std::uint64_t i = 0; i < 5 * size; ++i) file += static_cast<char>(i);
  return file;
}

Seeds netcdf3_seeds(const Samples& /*samples*/) {
  return {netcdf3_seed(1, 3), netcdf3_seed(1, 5), netcdf3_seed(2, 4), netcdf3_seed(5, 6)};
}

/// check_store() takes Errc::io for a finding, but a target that is missing or not allowed gives
/// it.
class WithoutIoErrors final : public Store {
 public:
  explicit WithoutIoErrors(std::shared_ptr<Store> inner) : inner_(std::move(inner)) {}

  std::shared_ptr<Blob> open(std::string_view key, const FirstRead& first) const override {
    std::shared_ptr<Blob> blob;
    if (!succeeds([&] { blob = inner_->open(key, first); })) refuse(key);
    return blob;
  }
  void list(std::string_view prefix, const Visitor& visit) const override {
    if (!succeeds([&] { inner_->list(prefix, visit); })) refuse(prefix);
  }
  StoreTraits traits() const override { return inner_->traits(); }
  std::string describe(std::string_view key) const override { return inner_->describe(key); }

 private:
  [[noreturn]] void refuse(std::string_view key) const {
    throw Error(Errc::corrupt_data, "a target cannot be read", describe(key));
  }

  std::shared_ptr<Store> inner_;
};

void run_references(std::string_view input) {
  references::ReferenceSet set;
  const references::ExpansionLimits limits{1000, 1 << 20};
  if (!succeeds([&] { set = references::parse_references(input, "a.json", limits); })) return;
  const std::shared_ptr<Store> files = memory_store();
  files->set("in/data", Bytes(std::string(64, 'a')));
  files->set("private", Bytes(std::string(64, '\xEE')));
  const auto open_url = [](const std::string& url) {
    require(false, "no URL is followed", url);
    return remote::Place();
  };
  const std::shared_ptr<Store> store = references::reference_store(
      set, {files, "in/a.json/", "a.json"}, Context(small_limits()), open_url);
  for (const references::Reference& reference : set.references) {
    require(is_key(reference.key), "a key stays within the store", reference.key);
    if (reference.kind == references::Reference::Kind::inline_value) continue;
    succeeds([&] {
      const std::optional<Bytes> value = store->get(reference.key);
      require(value && value->text().find_first_not_of('a') == std::string_view::npos,
              "a reference leads only below its folder", set.targets[reference.target]);
    });
  }
  Random random = random_for(input);
  check_store(std::make_shared<WithoutIoErrors>(store), "", {}, random);
}

Seeds references_seeds(const Samples& /*samples*/) {
  const std::string array = R"(".zgroup": "{\"zarr_format\": 2}", "v\/.zarray": {"zarr_format": 2,
      "shape": [24], "chunks": [4], "dtype": "|u1", "order": "C", "fill_value": 0,
      "compressor": null, "filters": null}, "v/0": "abcd", "v/1": "base64:AAECAw==")";
  return {"{" + array + R"(, "v/2": ["data", 8, 4], "v/a": ["../in/data"], "v/b": ["../private"]})",
          R"({"version": 1, "templates": {"u": "da", "f": "{{a ~ b}}"}, "refs": {)" + array +
              R"(, "v/c": ["{{u}}ta"], "v/d": ["{{'%02d' % 1}}{{'{:2d}'.format('3'|int)}}"]},
              "gen": [{"key": "v/{{i + j}}", "url": "{{f(a=u, b='ta')}}", "length": "4",
                       "offset": "{{(i - 1) * 8 // 2 % 60}}",
                       "dimensions": {"i": {"start": 2, "stop": 6, "step": 2}, "j": [0, 1]}}]})"};
}

/// The input is the decoded size in two bytes, and then the stream.
void run_deflate64(std::string_view input) {
  if (input.size() < 2) return;
  const std::size_t size = load_le<std::uint16_t>(as_bytes(input).data());
  const auto decode = [&](char filler) {
    std::string out(size, filler);
    inflate64(as_bytes(input.substr(2)), std::as_writable_bytes(std::span(out)));
    return out;
  };
  succeeds([&] { require(decode('a') == decode('b'), "a stream sets every byte of its output"); });
}

/// Most streams of gzip are Deflate64 too. They lie between a header and a trailer with the size.
Seeds deflate64_seeds(const Samples& samples) {
  Seeds seeds;
  for (const Files& files : samples.stores) {
    for (const auto& [key, file] : files) {
      if (file.size() > 18 && file.starts_with("\x1F\x8B\x08") && file[3] == 0)
        seeds.push_back(file.substr(file.size() - 4, 2) + file.substr(10, file.size() - 18));
    }
  }
  return seeds;
}

}  // namespace

const Target netcdf3_target{"netcdf3", run_netcdf3, netcdf3_seeds, mutate_binary};
const Target references_target{"references", run_references, references_seeds, mutate_json};
const Target deflate64_target{"deflate64", run_deflate64, deflate64_seeds, mutate_binary};

}  // namespace omnizarr::fuzz
