#include "zarr/conventions/ome_reader.hpp"

#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {

void OmeReader::fault(const JsonCursor& place, std::string message) const {
  faults_.push_back({place.pointer(), std::move(message)});
}

std::optional<Error> OmeReader::attempt(FunctionRef<void()> check) const {
  try {
    check();
    return std::nullopt;
  } catch (const Error& error) {
    faults_.push_back({error.pointer(), error.cause()});
    return error;
  }
}

void OmeReader::for_each_object(const JsonCursor& list, Length length,
                                FunctionRef<void(const JsonCursor&)> visit) const {
  attempt([&] {
    const std::vector<JsonCursor> items = list.items();
    if (items.empty() && length == Length::at_least_one) list.expected("at least one item");
    for (const JsonCursor& item : items) {
      attempt([&] {
        require_object(item);
        visit(item);
      });
    }
  });
}

void OmeReader::check_strings(const JsonCursor& object,
                              std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    if (const JsonCursor value = object[name]; value.exists()) attempt([&] { value.string(); });
  }
}

void OmeReader::check_integer(const JsonCursor& value, double least) const {
  if (!value.exists()) return;
  attempt([&] {
    if (integer(value) < least) value.expected(fmt::format("{} or more", least));
  });
}

void OmeReader::check_version(const JsonCursor& object) const {
  const JsonCursor stated = object["version"];
  if (version_ == OmeVersion::v0_4 && stated.exists() && !stated.is("0.4"))
    attempt([&] { stated.expected(R"("0.4")"); });
}

void OmeReader::check_unique(const JsonCursor& value, std::set<std::string>& seen) const {
  if (!seen.insert(value.text()).second) fault(value, "found " + value.shown() + " a second time");
}

void OmeReader::require_object(const JsonCursor& value) {
  if (!value.is_object()) value.expected("an object");
}

double OmeReader::integer(const JsonCursor& value) {
  if (value.is_number()) {
    const auto number = static_cast<double>(value.number());
    if (std::isfinite(number) && number == std::floor(number)) return number;
  }
  value.expected("an integer");
}

OmeLink OmeReader::link(const JsonCursor& path) {
  std::string normal;
  for (const std::string_view segment : split(path.string(), '/')) {
    if (!segment.empty() && segment != ".")
      normal.append(normal.empty() ? "" : "/").append(segment);
  }
  return {is_key(normal) ? normal : "", path.pointer()};
}

}  // namespace omnizarr
