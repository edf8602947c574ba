// Judging what a driver has stored.
#pragma once

#include <string>

#include "conformance/script.hpp"
#include "omnizarr/array.hpp"

namespace omnizarr::conformance {

/// Whether the runner takes the step itself.
bool is_check(const Step& step);

/// Takes such a step on the node at `path`.
Outcome check_output(const Step& step, const std::string& path);

Outcome compare_values(const Values& expected, const Values& found);

/// The selected elements, as omnizarr reads them.
Values read_values(const Array& array, const Selection& selection = {});
void write_values(const Array& array, const Selection& selection, const Values& values);

}  // namespace omnizarr::conformance
