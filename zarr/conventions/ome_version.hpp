// Which version of OME-Zarr a group's attributes follow, and how they are spelled in the other.
// Version 0.4 belongs to Zarr v2. Its members lie among the other attributes, and several of them
// state the version. Version 0.5 belongs to Zarr v3, and has the same members, and one "version",
// within the attribute "ome".
// https://ngff.openmicroscopy.org/0.4/ and https://ngff.openmicroscopy.org/0.5/
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/json_text.hpp"
#include "omnizarr/options.hpp"

namespace omnizarr {

enum class OmeVersion { none, v0_4, v0_5, other };

/// Returns "0.4" or "0.5", and "" for the others.
std::string_view ome_version_name(OmeVersion version);
/// The version that belongs in v2 or v3.
OmeVersion ome_version_for(Format format);
inline bool is_known(OmeVersion version) { return !ome_version_name(version).empty(); }

/// A departure from the spec.
struct OmeFault {
  std::string pointer;  ///< Within the attributes.
  std::string message;
};

struct OmeIdentity {
  /// What shows that the attributes are OME-Zarr's.
  enum class Evidence {
    /// The attribute "ome", or an image, a plate or a well.
    certain,
    /// Only "bioformats2raw.layout", which the versions before 0.4 have too.
    collection,
    /// Only a list "labels" or "series", in a group of the name that the spec gives it. Whether
    /// such a group is OME-Zarr's at all depends on the groups around it.
    list,
  };

  OmeVersion version = OmeVersion::none;
  Evidence evidence = Evidence::certain;
  /// For OmeVersion::other, a description such as "OME-Zarr 0.3".
  std::string description{};
  /// For OmeVersion::other, why the stated version cannot be right, if that is so.
  std::optional<OmeFault> fault{};
};

/// `name` is the group's own. `format` decides if the attributes have the members of both versions.
OmeIdentity identify_ome(const ObjectText& attributes, std::string_view name, Format format);

/// Whether an attribute is one of 0.4's members, in a group called `name` that follows 0.4.
bool is_ome_member(const ObjectText::Member& attribute, std::string_view name);

/// Each returns the attributes of a group of the other version in the spelling of this one. Values
/// keep their text. It returns nothing if an attribute that is there already would be lost.
std::optional<ObjectText> spelled_as_0_5(const ObjectText& attributes, std::string_view name);
std::optional<ObjectText> spelled_as_0_4(const ObjectText& attributes);

/// Returns the attributes with the members of "ome" among the others, and with no statement of the
/// versions 0.4 and 0.5, so that a group and its translation give the same.
ObjectText without_ome_version(const ObjectText& attributes);

}  // namespace omnizarr
