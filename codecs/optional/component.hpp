// What a build says of a codec whose library it lacks.
#pragma once

#include <string_view>

#include "core/error.hpp"

namespace omnizarr {

/// `option` is the end of the CMake option OMNIZARR_WITH_<option>.
[[noreturn]] inline void refuse_missing_component(std::string_view format, std::string_view library,
                                                  std::string_view option) {
  fail(Errc::unsupported,
       "this omnizarr was built without {}; install {} and build it again with OMNIZARR_WITH_{}=ON",
       format, library, option);
}

}  // namespace omnizarr
