// From ArrayOptions to a rough metadata document, which authoring then checks and completes.
#pragma once

#include <string>

#include "omnizarr/options.hpp"

namespace omnizarr {

std::string requested_document(const ArrayOptions& options, Format format);

}  // namespace omnizarr
