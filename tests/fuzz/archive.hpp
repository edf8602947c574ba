// Several files as one input: each is a line break, "==> ", its key, a line break and its content.
#pragma once

#include "tests/fuzz/target.hpp"

namespace omnizarr::fuzz {

std::string pack(const Files& files);
/// Accepts any bytes, and never fails.
Files unpack(std::string_view input);

/// Whether the file is JSON, to judge by its key.
bool is_document(std::string_view key);

/// Mutates one file, which in `percent_documents` of the calls is a document. Now and then it
/// removes, adds or renames one.
void mutate_archive(std::string& input, std::string_view donor, Random& random,
                    std::size_t percent_documents);

}  // namespace omnizarr::fuzz
