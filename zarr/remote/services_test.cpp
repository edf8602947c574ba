// The remote stores under many threads, against services that depart from S3 as real ones do.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>

#include "omnizarr/omnizarr.hpp"
#include "tests/support/testing.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/consolidated.hpp"
#include "zarr/open/locate.hpp"
#include "zarr/remote/loopback_testing.hpp"
#include "zarr/store/lease.hpp"

namespace omnizarr::remote {
namespace {

using ServiceCall = LoopbackService::Call;
using Interception = std::optional<LoopbackService::Reply>;
using Numbers = std::vector<std::int32_t>;

constexpr const char* array_url = "s3://bucket/mine/a";

struct Served {
  Served() { setenv("no_proxy", "127.0.0.1", 1); }

  /// Each stands for another process, since contexts share nothing that they learn.
  Context context(bool single_writer = false) const {
    RemoteOptions remote = service.options();
    remote.single_writer = single_writer;
    remote.retries = retries;
    return Context({.threads = 4, .remote = remote});
  }

  static Array open(const Context& context) {
    return open_array(array_url, {.mode = Mode::read_write, .context = context});
  }

  /// Stores the numbers from 1 on, and returns them.
  Numbers create(ArrayOptions options) const {
    options.data_type = DataType::of<std::int32_t>();
    options.context = context();
    options.overwrite = true;
    const Array array = create_array(array_url, options);
    Numbers values(array.size());
    std::iota(values.begin(), values.end(), 1);
    array.write({}, std::span(values));
    return values;
  }

  static Numbers read(const Array& array, const Selection& selection = {}) {
    const NdArray<std::int32_t> values = array.read<std::int32_t>(selection);
    return {values.begin(), values.end()};
  }

  static void set(const Array& array, std::int64_t index, std::int32_t value) {
    array.write({index}, std::span(&value, 1));
  }

  std::ptrdiff_t count_litter() const {
    return std::ranges::count_if(service.objects(), [](const std::string& name) {
      return name.find(".omnizarr-") != std::string::npos;
    });
  }

  bool has_litter() const { return count_litter() != 0; }

  static void append(const Array& array, std::int32_t value) { array.append(std::span(&value, 1)); }

  LoopbackService service;
  unsigned retries = 1;
};

void in_threads(int count, const std::function<void(int)>& work) {
  std::vector<std::future<void>> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.push_back(std::async(std::launch::async, work, i));
  for (std::future<void>& thread : threads) thread.get();
}

Interception takes_bare_etags_only(ServiceCall& call) {
  std::string& etag = call.headers["if-match"];
  if (etag.starts_with('"')) return {{412}};
  if (!etag.empty()) etag = '"' + etag + '"';
  return std::nullopt;
}

/// With the status 0, the header is ignored.
LoopbackService::Filter lacking(const std::string& method, const std::string& header, int status) {
  return [=](ServiceCall& call) -> Interception {
    if (call.method != method || call.headers.erase(header) == 0 || status == 0) return {};
    return {{status}};
  };
}

Interception forbids_deletes(ServiceCall& call) {
  if (call.method != "DELETE") return {};
  return {{403, "<Error><Code>AccessDenied</Code></Error>"}};
}

/// Loses the reply to every third change of each object.
LoopbackService::Filter losing_replies() {
  return [changes = std::map<std::string, int>()](ServiceCall& call) mutable -> Interception {
    if (call.method != "GET" && ++changes[call.object] % 3 == 0) call.instead_of_reply = [] {};
    return {};
  };
}

TEST_CASE_FIXTURE(Served, "writers of one remote chunk lose nothing, beside readers") {
  ArrayOptions layout{.shape = {16}, .chunks = {16}};
  SUBCASE("on S3") {}
  SUBCASE("in a shard") { layout = {.shape = {16}, .chunks = {2}, .shards = {16}}; }
  SUBCASE("where ETags must be unquoted") { service.set_filter(takes_bare_etags_only); }
  create(layout);
  const std::vector<Array> handles{open(context()), open(context())};
  in_threads(8, [&](int i) {
    set(handles[i % 2], i, -1);
    set(handles[i % 2], i + 8, -1);
  });
  in_threads(4, [&](int i) { CHECK(read(handles[i % 2]) == Numbers(16, -1)); });
  CHECK(!has_litter());
}

TEST_CASE_FIXTURE(Served, "a DELETE that libcurl repeats by itself is known to be a repetition") {
  retries = 8;
  create({.shape = {4}, .chunks = {2}});
  const Array array = open(context());
  service.set_filter(losing_replies());
  set(array, 0, 0);
  set(array, 1, 0);
  CHECK(read(array) == Numbers{0, 0, 3, 4});
  CHECK(std::ranges::count(service.objects(), "bucket/mine/a/c/0") == 0);
  CHECK(std::ranges::count(service.objects(), "bucket/mine/a/c/1") == 1);
}

TEST_CASE_FIXTURE(Served, "writers of many remote chunks at once lose nothing") {
  // Each row has six chunks, and the last crosses the array's edge.
  ArrayOptions layout{.shape = {4, 11}, .chunks = {4, 2}};
  LoopbackService::Filter filter;
  bool single_writer = false;
  SUBCASE("on S3") {}
  SUBCASE("in shards") { layout = {.shape = {4, 11}, .chunks = {2, 1}, .shards = {4, 2}}; }
  SUBCASE("in version 2") { layout.format = Format::v2; }
  SUBCASE("as a single writer") { single_writer = true; }
  SUBCASE("where replies are lost") {
    retries = 8;
    filter = losing_replies();
  }
  create(layout);
  service.set_filter(filter);
  const Context shared = context(single_writer);
  for (const std::int32_t value : {-1, 0, 7}) {
    CAPTURE(value);
    const Numbers row(11, value);
    std::atomic<int> completions = 0;
    const auto progress = [&](std::uint64_t done, std::uint64_t total) {
      CHECK(done <= total);
      completions += done == total ? 1 : 0;
    };
    in_threads(4, [&](int i) { open(shared).write({i}, std::span(row), {.progress = progress}); });
    CHECK(read(open(shared)) == Numbers(44, value));
    CHECK(completions == 4);
  }
}

TEST_CASE_FIXTURE(Served, "a write of many remote chunks reaches the cache, and names a failure") {
  const Numbers values = create({.shape = {63}, .chunks = {4}});
  const Array array =
      open(Context({.threads = 2, .cache_bytes = 1 << 20, .remote = service.options()}));
  CHECK(read(array) == values);
  const Numbers nines(63, 9);
  array.write({}, std::span(nines));
  CHECK(read(array) == nines);
  service.set_filter([](ServiceCall& call) -> Interception {
    if (call.method != "PUT" || !call.object.ends_with("/c/7")) return {};
    return {{403}};
  });
  CHECK_ERROR(array.write({}, std::span(values)), Errc::io, "mine/a/c/7: cannot write it");
  service.set_filter(lacking("PUT", "if-match", 0));
  const std::span<const std::int32_t> half(nines.data(), 32);
  CHECK_ERROR(open(context()).write({range(0, 63, 2)}, half), Errc::io, "--s3-single-writer");
}

TEST_CASE_FIXTURE(Served, "a remote group's children include the unusual ones") {
  const Group group = create_group("s3://bucket/mine", {.context = context()});
  group.create_array("array", {.shape = {1}});
  group.create_group("group");
  const std::shared_ptr<Store> store = remote_store("s3://bucket/mine", service.options());
  store->set("damaged/zarr.json", Bytes(std::string("{")));
  store->set("implicit/below/zarr.json", store->get("array/zarr.json").value());
  store->set("older/.zgroup", Bytes(std::string(R"({"zarr_format": 2})")));
  store->set("stray/file", {});
  std::string found;
  for (const Child& child : group.children()) found += child.name + (child.is_array ? " " : "/ ");
  CHECK(found == "array damaged group/ implicit/ older/ ");
  service.set_filter([](ServiceCall& call) -> Interception {
    if (!call.object.ends_with("group/zarr.json")) return {};
    return {{500}};
  });
  CHECK_ERROR(group.children(), Errc::io, "group/zarr.json");
}

TEST_CASE_FIXTURE(Served, "a shard is read in ranges where ETags must be unquoted") {
  const Numbers values = create({.shape = {64}, .chunks = {8}, .shards = {64}});
  service.set_filter(takes_bare_etags_only);
  CHECK(read(open(context())) == values);
}

TEST_CASE_FIXTURE(Served, "a condition that the service does not enforce is not relied on") {
  for (const int status : {0, 400, 501}) {
    CAPTURE(status);
    service.set_filter(lacking("PUT", "if-match", status));
    const Numbers values = create({.shape = {8}, .chunks = {4}});
    const Array array = open(context());
    CHECK_ERROR(set(array, 0, -1), Errc::io, "--s3-single-writer");
    CHECK(read(array) == values);

    service.set_filter(lacking("PUT", "if-none-match", status));
    CHECK_ERROR(create({.shape = {2}}), Errc::io, "If-None-Match");
    const Array other = open(context());
    CHECK(read(other) == values);
    other.erase_chunk({0});
    CHECK_ERROR(set(other, 0, -1), Errc::io, "If-None-Match");
    set(other, 4, -1);
    const Numbers whole(4, 9);
    other.write(other.chunk_selection({0}), std::span(whole));
    CHECK(read(other) == Numbers{9, 9, 9, 9, -1, 6, 7, 8});
    CHECK(!has_litter());
  }
}

TEST_CASE_FIXTURE(Served, "the threads of a single writer need no conditions") {
  create({.shape = {8}, .chunks = {8}});
  service.set_filter([](ServiceCall& call) -> Interception {
    if (call.method == "GET" || !call.headers.contains("if-match")) return {};
    return {{501}};
  });
  const Context alone = context(true);
  in_threads(8, [&](int i) { set(open(alone), i, -1); });
  CHECK(read(open(alone)) == Numbers(8, -1));
}

TEST_CASE_FIXTURE(Served, "a 412 with an unchanged ETag is no race") {
  create({.shape = {8}, .chunks = {8}});
  std::string refused = "/";
  const char* cause = "does not enforce";
  SUBCASE("for every object") {}
  SUBCASE("for the chunk alone") {
    refused = "/c/0";
    cause = "is unchanged";
  }
  service.set_filter([refused](ServiceCall& call) -> Interception {
    if (call.method != "PUT" || !call.headers.contains("if-match")) return {};
    if (call.object.find(refused) == std::string::npos) return {};
    return {{412}};
  });
  const Array array = open(context());
  service.take_totals();
  CHECK_ERROR(set(array, 0, -1), Errc::io, cause);
  CHECK(service.take_totals().calls < 25);
}

TEST_CASE_FIXTURE(Served, "a context probes once, within the folder that it writes to") {
  create({.shape = {8}, .chunks = {2}});
  const auto probes = std::make_shared<std::atomic<int>>(0);
  service.set_filter([probes](ServiceCall& call) -> Interception {
    if (call.method != "GET" && !call.object.starts_with("bucket/mine/a/")) return {{403}};
    if (call.method == "DELETE" && call.object.find("probe") != std::string::npos) ++*probes;
    return {};
  });
  const Context shared = context();
  in_threads(4, [&](int i) { set(open(shared), 2 * i, -1); });
  CHECK(*probes == 1);
}

TEST_CASE_FIXTURE(Served, "a chunk of fill values is erased only where that loses nothing") {
  bool is_erased = true;
  SUBCASE("on S3") {}
  SUBCASE("where ETags must be unquoted") { service.set_filter(takes_bare_etags_only); }
  for (const int status : {0, 501}) {
    SUBCASE(status == 0 ? "where the condition is ignored" : "where it is not implemented") {
      service.set_filter(lacking("DELETE", "if-match", status));
      is_erased = false;
    }
  }
  create({.shape = {2}, .chunks = {2}});
  const Array array = open(context());
  set(array, 0, 0);
  set(array, 1, 0);
  CHECK(read(array) == Numbers{0, 0});
  CHECK(array.read_encoded_chunk({0}).has_value() != is_erased);
  CHECK(!has_litter());
}

TEST_CASE_FIXTURE(Served, "appenders to a remote array lose nothing") {
  constexpr int appenders = 4;
  constexpr int appends = 6;
  ArrayOptions layout{.shape = {1}, .chunks = {4}};
  LoopbackService::Filter filter;
  SUBCASE("on S3") {}
  SUBCASE("in shards") { layout.shards = {8}; }
  SUBCASE("in version 2") { layout.format = Format::v2; }
  SUBCASE("where ETags must be unquoted") { filter = takes_bare_etags_only; }
  SUBCASE("where a delete has no condition") { filter = lacking("DELETE", "if-match", 0); }
  SUBCASE("with keys that may not delete") { filter = forbids_deletes; }
  SUBCASE("where replies are lost") {
    retries = 8;
    filter = losing_replies();
  }
  create(layout);
  service.set_filter(filter);
  in_threads(appenders, [&](int i) {
    const Array array = open(context());
    for (int n = 0; n < appends; ++n) append(array, 2 + i * appends + n);
  });
  Numbers found = read(open(context()));
  std::sort(found.begin(), found.end());
  Numbers expected(1 + appenders * appends);
  std::iota(expected.begin(), expected.end(), 1);
  CHECK(found == expected);
  // What cannot be erased is the lease, and two probes of each context.
  CHECK(count_litter() <= (filter ? 1 + 2 * appenders : 0));
}

TEST_CASE_FIXTURE(Served, "a release that is sent twice leaves the next holder's lease") {
  bool delete_has_condition = true;
  SUBCASE("on S3") {}
  SUBCASE("where a delete has no condition") { delete_has_condition = false; }
  create({.shape = {1}, .chunks = {4}});
  BufferedWriter next(open(context()));
  const std::int32_t value = 3;
  service.set_filter([&, is_lost = false](ServiceCall& call) mutable -> Interception {
    if (call.method == "DELETE" && !delete_has_condition) call.headers.erase("if-match");
    const bool is_release =
        call.object.ends_with(lease_name) && call.method != "GET" && call.body.empty();
    if (is_release && !std::exchange(is_lost, true))
      call.instead_of_reply = [&] { next.append(std::span(&value, 1)); };
    return {};
  });
  append(open(context()), 2);
  CHECK_ERROR(append(open(context()), -1), Errc::conflict, "buffered writer");
  next.close();
  CHECK(read(open(context())) == Numbers{1, 2, 3});
}

TEST_CASE_FIXTURE(Served, "only a single writer appends where conditions are ignored") {
  for (const char* header : {"if-match", "if-none-match"}) {
    CAPTURE(header);
    service.set_filter({});
    create({.shape = {2}, .chunks = {2}});
    service.set_filter(lacking("PUT", header, 0));
    CHECK_ERROR(append(open(context()), 3), Errc::io, "--s3-single-writer");
    CHECK_ERROR(open(context()).resize({1}), Errc::io, "--s3-single-writer");
    CHECK(read(open(context())) == Numbers{1, 2});
    const Context alone = context(true);
    in_threads(4, [&](int) { append(open(alone), 3); });
    CHECK(read(open(context())) == Numbers{1, 2, 3, 3, 3, 3});
    CHECK(!has_litter());
  }
}

TEST_CASE_FIXTURE(Served, "a reader over HTTP sees appends once it refreshes") {
  ArrayOptions layout{.shape = {3}, .chunks = {2}};
  SUBCASE("in version 3") {}
  SUBCASE("in shards") { layout.shards = {8}; }
  SUBCASE("in version 2") { layout.format = Format::v2; }
  for (const std::uint64_t cache_bytes : {0, 1 << 20}) {
    CAPTURE(cache_bytes);
    create(layout);
    const Context reading({.cache_bytes = cache_bytes, .remote = service.options()});
    const Array live = open_array(service.url() + "/bucket/mine/a", {.context = reading});
    CHECK(read(live) == Numbers{1, 2, 3});
    for (const std::int32_t value : {4, 5}) append(open(context()), value);
    CHECK(live.shape() == Shape{3});
    live.refresh();
    CHECK(read(live) == Numbers{1, 2, 3, 4, 5});
  }
}

TEST_CASE_FIXTURE(Served, "nothing is changed if its consolidated copy could not follow") {
  const std::string group_url = "s3://bucket/mine";
  for (const Format format : {Format::v2, Format::v3}) {
    service.set_filter({});
    create_group(group_url, {.format = format, .overwrite = true, .context = context()});
    const auto group = [&](bool single_writer = false) {
      return open_group(group_url, {.mode = Mode::read_write, .context = context(single_writer)});
    };
    service.set_filter(lacking("PUT", "if-match", 0));
    const Numbers values = create({.shape = {4}, .format = format});
    consolidate(locate(group_url, Mode::read_write, context(true)), format, false);
    const std::vector<std::string> before = service.objects();

    const char* const refusal = "left as it was";
    CHECK_ERROR(create({.shape = {2}, .format = format}), Errc::io, refusal);
    CHECK_ERROR(group().create_group("new/below"), Errc::io, refusal);
    CHECK_ERROR(group().erase("a"), Errc::io, refusal);
    CHECK_ERROR(open(context()).update_attributes({{"n", 1}}), Errc::io, refusal);
    CHECK_ERROR(convert(array_url, group_url + "/copy", {.context = context()}), Errc::io, refusal);
    CHECK(service.objects() == before);
    CHECK(read(group().open_array("a")) == values);
    group(true).erase("a");
    CHECK(group().children().empty());
  }
}

TEST_CASE_FIXTURE(Served, "the limit on requests holds for all threads and loops of a context") {
  const Numbers values = create({.shape = {64}, .chunks = {4}, .shards = {8}});
  for (const unsigned limit : {1U, 3U}) {
    for (const std::uint64_t cache_bytes : {0, 1 << 20}) {
      RemoteOptions remote = service.options();
      remote.requests = limit;
      const Context shared({.threads = 4, .cache_bytes = cache_bytes, .remote = remote});
      service.take_totals();
      in_threads(4, [&](int i) {
        const std::string url = i % 2 == 0 ? array_url : service.url() + "/bucket/mine/a";
        CHECK(read(open_array(url, {.context = shared})) == values);
      });
      CHECK(service.take_totals().most_at_once <= limit);
    }
  }
}

TEST_CASE_FIXTURE(Served, "handles that were opened by the same URL share the chunks of a batch") {
  create({.shape = {4}, .chunks = {4}});
  const Context shared = context();
  const auto calls_for = [&](const Array& one, const Array& other) {
    NdArray<std::int32_t> first({2});
    NdArray<std::int32_t> second({2});
    service.take_totals();
    const auto errors = read_batch_into(
        {{one, {range(0, 2)}, first.view()}, {other, {range(2, 4)}, second.view()}});
    CHECK((!errors[0] && !errors[1] && first[1] == 2 && second[1] == 4));
    return service.take_totals().calls;
  };
  const auto at = [&](const std::string& url) { return open_array(url, {.context = shared}); };
  const std::string web_url = service.url() + "/bucket/mine/a";
  CHECK(calls_for(at(array_url), at(array_url)) == 1);
  CHECK(calls_for(at(web_url), at(web_url)) == 1);
  CHECK(calls_for(at(web_url + "?version=1"), at(web_url + "?version=2")) == 2);
}

TEST_CASE_FIXTURE(Served, "opening a URL again picks up new credentials") {
  create({.shape = {4}, .chunks = {4}});
  RemoteOptions remote = service.options();
  remote.access_key_id = remote.secret_access_key = "";
  const Context shared({.remote = remote});
  setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret", 1);
  setenv("AWS_ACCESS_KEY_ID", "made-up-old", 1);
  const Array before = open(shared);
  service.set_filter([](ServiceCall& call) -> Interception {
    if (call.headers["authorization"].find("made-up-new") != std::string::npos) return {};
    return {{403}};
  });
  CHECK_ERROR(read(before), Errc::io, "403");
  setenv("AWS_ACCESS_KEY_ID", "made-up-new", 1);
  CHECK(read(open(shared)) == Numbers{1, 2, 3, 4});
  unsetenv("AWS_ACCESS_KEY_ID");
  unsetenv("AWS_SECRET_ACCESS_KEY");
}

TEST_CASE_FIXTURE(Served, "an uncompressed remote chunk is read in part") {
  ArrayOptions layout{.shape = {8, 65536}, .chunks = {8, 65536}, .codecs = {"none"}};
  SUBCASE("by itself") {}
  SUBCASE("with the other byte order") { layout.codecs = {"bytes:endian=big"}; }
  SUBCASE("in a shard") {
    layout.shards = layout.chunks;
    layout.chunks = {2, 65536};
  }
  create(layout);
  const Array array = open(context());
  service.take_totals();
  CHECK(read(array, {3, 5}) == Numbers{3 * 65536 + 6});
  CHECK(service.take_totals().calls == (layout.shards.empty() ? 1 : 2));
  Numbers column(8);
  for (int row = 0; row < 8; ++row) column[row] = row * 65536 + 10;
  CHECK(read(array, {all, 9}) == column);
  CHECK(service.take_totals().bytes_sent < 1000);
}

}  // namespace
}  // namespace omnizarr::remote
