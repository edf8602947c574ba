#include "omnizarr/omnizarr.hpp"

namespace omnizarr {

std::string_view version() noexcept { return OMNIZARR_VERSION; }

}  // namespace omnizarr
