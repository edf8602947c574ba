#include "conformance/http_server.hpp"

#include "tests/support/testing.hpp"

namespace omnizarr::conformance {
namespace {

/// The status and the body.
std::string fetched(const Script& site, const std::string& target, const std::string& range = {},
                    const std::string& method = "GET") {
  const std::string field = range.empty() ? "" : "Range: bytes=" + range + "\r\n";
  const HttpAnswer answer =
      answer_http(site, method + " " + target + " HTTP/1.1\r\n" + field + "\r\n");
  const std::string status = answer.head.substr(9, 3);
  return status.starts_with('2') ? status + " " + answer.body : status;
}

TEST_CASE("the HTTP server answers ranges as RFC 9110 says") {
  const Script site{.files = {{"a b/0", "0123456789"}}};
  CHECK(fetched(site, "/a%20b/0?query") == "200 0123456789");
  CHECK(fetched(site, "/a%20b/0", "2-4") == "206 234");
  CHECK(fetched(site, "/a%20b/0", "7-") == "206 789");
  CHECK(fetched(site, "/a%20b/0", "7-9223372036854775807") == "206 789");
  CHECK(fetched(site, "/a%20b/0", "-2") == "206 89");
  CHECK(fetched(site, "/a%20b/0", "-99") == "206 0123456789");
  CHECK(fetched(site, "/a%20b/0", "10-") == "416");
  CHECK(fetched(site, "/a%20b/0", "4-2") == "200 0123456789");
  CHECK(fetched(site, "/a%20b/0", "", "HEAD") == "200 ");
  CHECK(fetched(site, "/a%20b/0", "", "PUT") == "405");
  CHECK(fetched(site, "/a+b/0") == "404");
  CHECK(fetched(site, "/a b/0") == "400");
  CHECK(fetched(site, "/" + std::string(9000, 'a')) == "400");
}

TEST_CASE("the HTTP server fails as planned, and serves a gap as zeros") {
  const Script site{
      .files = {{"cut", "0123"}, {"head", "0123"}, {"sparse", "0123"}},
      .gaps = {{"sparse", {2, std::uint64_t{1} << 32}}},
      .faults = {{"cut", {.cuts_body = true}}, {"head", {.status = 403, .spared_tail = 2}}}};
  CHECK(fetched(site, "/cut") == "200 01");
  CHECK(answer_http(site, "GET /cut HTTP/1.1\r\n\r\n").head.find("Content-Length: 4\r\n") !=
        std::string::npos);
  CHECK(fetched(site, "/head") == "403");
  CHECK(fetched(site, "/head", "-2") == "206 23");
  CHECK(fetched(site, "/sparse", "1-2") == std::string("206 1") + '\0');
  CHECK(fetched(site, "/sparse", "4294967297-") == std::string("206 ") + '\0' + "23");
}

}  // namespace
}  // namespace omnizarr::conformance
