/// Defines OMNIZARR_EXPORT, which marks what the library exports. Every other symbol is hidden.
#pragma once

// CMake generates this header. A program that takes the other headers straight from the source tree
// does not have it, and does not need it to link the static library.
#if __has_include("omnizarr/generated_export.h")
#include "omnizarr/generated_export.h"
#else
#define OMNIZARR_EXPORT
#define OMNIZARR_NO_EXPORT
#endif
