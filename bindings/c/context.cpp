#include <utility>

#include "bindings/c/handles.hpp"

using namespace omnizarr::c;

oz_status oz_context_new(const oz_context_options* options, oz_context** context) {
  return hand_over(context, [&] {
    const auto given =
        struct_from(options, OZ_SIZE_THROUGH(oz_context_options, ca_file), "oz_context_options");
    omnizarr::ContextOptions settings;
    settings.threads = static_cast<unsigned>(non_negative(given.threads, "threads", INT32_MAX));
    settings.cache_bytes = non_negative(given.cache_bytes, "cache_bytes");
    if (given.max_chunk_bytes != 0)
      settings.max_chunk_bytes = non_negative(given.max_chunk_bytes, "max_chunk_bytes");
    omnizarr::RemoteOptions& remote = settings.remote;
    remote.endpoint = text_or_empty(given.endpoint);
    remote.region = text_or_empty(given.region);
    remote.profile = text_or_empty(given.profile);
    remote.access_key_id = text_or_empty(given.access_key_id);
    remote.secret_access_key = text_or_empty(given.secret_access_key);
    remote.session_token = text_or_empty(given.session_token);
    remote.ca_file = text_or_empty(given.ca_file);
    if (Flags(given.flags, OZ_ANONYMOUS).has(OZ_ANONYMOUS)) remote.anonymous = true;
    return oz_context{{}, omnizarr::Context(std::move(settings))};
  });
}

void oz_context_free(oz_context* context) { free_handle(context); }
