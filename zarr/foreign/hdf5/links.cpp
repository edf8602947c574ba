#include "zarr/foreign/hdf5/links.hpp"

#include "core/json.hpp"

namespace omnizarr::hdf5 {
namespace {

herr_t refuse_external_link(const char* /*parent_file*/, const char* /*parent_group*/,
                            const char* file, const char* object, unsigned* /*flags*/,
                            hid_t /*access*/, void* /*data*/) {
  try {
    fail(Errc::unsupported,
         "found an external link to {} in the file {}, which is not followed; open that file",
         quote_json(object), quote_json(file));
  } catch (...) {
    defer_current_exception();
  }
  return -1;
}

}  // namespace

bool has_link(hid_t group, const std::string& name) {
  return check(H5Lexists(group, name.c_str(), H5P_DEFAULT), "look up a name") > 0;
}

Handle follow_link(hid_t group, const std::string& name) {
  const Handle access(H5Pcreate(H5P_LINK_ACCESS), "make a property list");
  check(H5Pset_elink_cb(access, refuse_external_link, nullptr), "make a property list");
  H5L_info_t link{};
  check(H5Lget_info(group, name.c_str(), &link, access), "read a link");
  const hid_t object = H5Oopen(group, name.c_str(), access);
  if (object < 0 && link.type == H5L_TYPE_SOFT) {
    rethrow_deferred();
    fail(Errc::not_found, "found a soft link that leads nowhere ({})", failure_reason());
  }
  return {object, "open the object"};
}

}  // namespace omnizarr::hdf5
