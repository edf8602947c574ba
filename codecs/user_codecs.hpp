// The codecs that a program registers in its ContextOptions, adapted to the interfaces of a chain.
#pragma once

#include <optional>
#include <string>

#include "codecs/registry.hpp"

namespace omnizarr {

bool is_user_codec(const std::string& name, const ContextOptions& options);

struct UserCodec {
  AnyCodec codec;
  std::string told{};  ///< For CodecDescription::told.
};

/// Calls the factory that is registered as `name`, with the settings that `setup` has recorded.
/// `bytes` is the size of what the codecs so far have made, if they have made bytes.
UserCodec make_user_codec(const std::string& name, CodecSetup& setup,
                          std::optional<SizeBound> bytes);

}  // namespace omnizarr
