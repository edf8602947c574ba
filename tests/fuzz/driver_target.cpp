// What a driver of the conformance suite hands back: a reply, a file of elements, and the metadata
// of an array that it made. And what it sends to the suite's HTTP server, and the selection in a
// request to omnizarr's own driver.
#include <algorithm>
#include <array>

#include "conformance/formula.hpp"
#include "conformance/http_server.hpp"
#include "conformance/metadata_match.hpp"
#include "conformance/output_check.hpp"
#include "conformance/replies.hpp"
#include "conformance/reports/escaping.hpp"
#include "conformance/requested_selection.hpp"
#include "core/text.hpp"
#include "omnizarr/array.hpp"
#include "omnizarr/store.hpp"
#include "tests/fuzz/archive.hpp"

namespace omnizarr::fuzz {
namespace {

constexpr std::array element_types = {"int16", "int4", "bool", "complex64", "string", "bytes"};

conformance::Values expected_values(const char* type_name) {
  conformance::Values values{DataType::parse(type_name), {3}};
  for (const std::int64_t position : {0, 1, 2}) {
    values.elements.push_back(conformance::Formula{}.element(values.type, {3}, {position}));
  }
  return values;
}

/// A bad reply may only throw DriverFault, because an Error would end the whole run.
void check_reply(const std::string& line) {
  using namespace conformance;
  static const ObjectText expected(
      R"({"shape": [3], "dimension_names": [null], "attributes": {"a": [1.5, {"b": "c"}]}})");
  try {
    const JsonCursor reply = parse_reply(line, 1);
    judge_members(expected, reply);
    judge_data_type(DataType::parse("int16"), reply);
    parse_greeting(reply);
  } catch (const DriverFault& fault) {
    require(is_utf8(xml_text(fault.what())), "a report is UTF-8");
  }
}

void check_http_request(const std::string& request) {
  static const conformance::Script site{.files = {{"a b/0", "0123456789"}},
                                        .gaps = {{"a b/0", {4, 90}}}};
  require(answer_http(site, request).body.size() <= 100, "a body is no longer than its file");
}

/// The array holds 1 to 35, so an element that is read from a chunk's padding shows.
void check_requested_selection(const std::string& request) {
  static const Array array = [] {
    Array made =
        create_array(memory_store(), "",
                     {.shape = {5, 7}, .data_type = DataType::parse("uint8"), .chunks = {2, 3}});
    conformance::Values values{made.data_type(), {5, 7}};
    for (char position = 1; position <= 35; ++position) values.elements.emplace_back(1, position);
    conformance::write_values(made, {}, values);
    return made;
  }();
  succeeds([&] {
    const Selection selection = conformance::requested_selection(JsonCursor::parse(request));
    const auto is_long = [](const Index& axis) { return axis.positions().size() > 100; };
    if (std::ranges::any_of(selection, is_long)) return;
    for (const conformance::Element& found : conformance::read_values(array, selection).elements) {
      require(found[0] >= 1 && found[0] <= 35, "a selection gives only elements of the array");
    }
  });
}

void run_driver(std::string_view input) {
  Files files = unpack(input);
  if (files.contains("reply.json")) check_reply(files["reply.json"]);
  if (files.contains("request")) check_http_request(files["request"]);
  if (files.contains("selection.json")) check_requested_selection(files["selection.json"]);
  if (files.contains("written.json")) {
    succeeds([&] { conformance::metadata_difference(files["asked.json"], files["written.json"]); });
    succeeds([&] { conformance::meaning_difference(files["asked.json"], files["written.json"]); });
  }
  for (const char* type : element_types) {
    if (!files.contains(type)) continue;
    const conformance::Values expected = expected_values(type);
    succeeds([&] {
      const auto found = conformance::from_element_file(files[type], expected.type, expected.shape);
      compare_values(expected, found);
      require(conformance::from_element_file(to_element_file(found), found.type, found.shape)
                      .elements == found.elements,
              "a file of elements that is written reads the same");
    });
  }
}

Seeds driver_seeds(const Samples& samples) {
  Seeds seeds;
  for (
      const char* members :
      {R"("ok", "protocol": 1, "version": "1.0", "ops": ["read", "write"], "any_path": true)",
       R"("ok", "shape": [3], "data_type": "int16", "dimension_names": null, "attributes": {"a": [1.5, {"b": "c"}]})",
       R"("error", "message": "no such array")", R"("unsupported")"}) {
    for (const char* type : element_types) {
      seeds.push_back(pack({{"reply.json", fmt::format(R"({{"id": 1, "status": {}}})", members)},
                            {type, to_element_file(expected_values(type))}}));
    }
  }
  for (const char* request :
       {R"({"selection": [[4, -1, -2], [0, 7, 3]]})", R"({"points": [[4, 0, -1], [6, 1, 6]]})",
        R"({"indices": [{"mask": [true, false, false, true, true]}, {"list": [6, -7, 6]}]})",
        R"({"indices": [{"list": []}, [1, 7, 2]]})"}) {
    seeds.push_back(pack({{"selection.json", request}}));
  }
  for (const char* range : {"2-95", "97-", "-5"}) {
    seeds.push_back(pack(
        {{"request", fmt::format("GET /a%20b/0 HTTP/1.1\r\nRange: bytes={}\r\n\r\n", range)}}));
  }
  for (std::size_t i = 0; i < samples.stores.size(); i += 16) {
    for (const auto& [key, content] : samples.stores[i]) {
      if (key != ".zarray" && key != "zarr.json") continue;
      seeds.push_back(pack({{"asked.json", content}, {"written.json", content}}));
    }
  }
  return seeds;
}

void mutate_driver(std::string& input, std::string_view donor, Random& random) {
  mutate_archive(input, donor, random, 70);
}

}  // namespace

const Target driver_target{"driver", run_driver, driver_seeds, mutate_driver};

}  // namespace omnizarr::fuzz
