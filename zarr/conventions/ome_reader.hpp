// Reading OME-Zarr's attributes so that a fault in one member does not hide those of the others.
#pragma once

#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/function_ref.hpp"
#include "core/json_cursor.hpp"
#include "zarr/conventions/ome_group.hpp"

namespace omnizarr {

class OmeReader {
 public:
  OmeReader(OmeVersion version, std::vector<OmeFault>& faults)
      : version_(version), faults_(faults) {}

  OmeVersion version() const { return version_; }

  void fault(const JsonCursor& place, std::string message) const;
  /// Runs `check`. An Error that it throws becomes a fault, and is returned.
  std::optional<Error> attempt(FunctionRef<void()> check) const;

  enum class Length { any, at_least_one };
  /// Attempts `visit` on each item of `list`, which must be a list of objects.
  void for_each_object(const JsonCursor& list, Length length,
                       FunctionRef<void(const JsonCursor&)> visit) const;

  // Each of these adds a fault if the value is there and is wrong.
  void check_strings(const JsonCursor& object, std::initializer_list<std::string_view> names) const;
  void check_integer(const JsonCursor& value, double least) const;
  /// In 0.4, the member "version" of `object` must be "0.4".
  void check_version(const JsonCursor& object) const;
  /// Adds the value to `seen`, and a fault if it was there already.
  void check_unique(const JsonCursor& value, std::set<std::string>& seen) const;

  // These throw if the value is missing or wrong.
  static void require_object(const JsonCursor& value);
  /// As in JSON Schema, 1.0 is an integer.
  static double integer(const JsonCursor& value);
  static OmeLink link(const JsonCursor& path);

 private:
  OmeVersion version_;
  std::vector<OmeFault>& faults_;
};

// Each of these reads one of the spec's members, which exists. It may throw a fault.
void read_ome_multiscales(const OmeReader& reader, const JsonCursor& multiscales, OmeGroup& group);
void read_ome_plate(const OmeReader& reader, const JsonCursor& plate, OmeGroup& group);
void read_ome_well(const OmeReader& reader, const JsonCursor& well, OmeGroup& group);

}  // namespace omnizarr
