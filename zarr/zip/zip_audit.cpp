#include "zarr/zip/zip_audit.hpp"

#include <bit>

#include "core/error.hpp"
#include "core/json.hpp"
#include "zarr/zip/zip_local_header.hpp"
#include "zarr/zip/zip_names.hpp"

namespace omnizarr {
namespace {

/// Every header of a local file of up to this size is checked. For a remote file the size is
/// zip_tail_bytes, which have been fetched already.
constexpr std::uint64_t most_bytes_checked_whole = std::uint64_t{4} << 20;
constexpr std::size_t most_local_suspects = 1024;
constexpr std::size_t most_remote_suspects = 16;

[[noreturn]] void fail_for_damaged_name(const ZipFault& fault) {
  fail(Errc::corrupt_data, "the zip file is damaged, and may hide a key: {}: {}",
       quote_json(fault.key), fault.cause);
}

/// Whether `listed`, the listing of `prefix`, lacks the key or the folder that leads to it.
bool listing_lacks(std::string_view key, std::string_view prefix,
                   const std::vector<StoreEntry>& listed) {
  if (!key.starts_with(prefix)) return false;
  key.remove_prefix(prefix.size());
  const std::string_view name = key.substr(0, key.find('/'));
  return std::none_of(listed.begin(), listed.end(), [&](const StoreEntry& entry) {
    return entry.name == name && entry.is_prefix == (name != key);
  });
}

}  // namespace

ZipAudit::ZipAudit(NamedZipEntries entries, std::uint64_t file_size, bool is_remote)
    : entries_(std::move(entries)),
      is_remote_(is_remote),
      is_checked_whole_(file_size <= (is_remote ? zip_tail_bytes : most_bytes_checked_whole)) {
  const auto by_name = [](const auto& a, const auto& b) { return a.first < b.first; };
  if (!std::is_sorted(entries_.begin(), entries_.end(), by_name)) {
    std::sort(entries_.begin(), entries_.end(), by_name);
  }
  suspects_ = find_zip_suspects(entries_);
  if (!is_checked_whole_) {
    for (const std::size_t position : affordable(suspects_.strays)) look_for_hidden(position, true);
    return;
  }
  std::vector<bool> is_stray(entries_.size());
  for (const std::size_t position : suspects_.strays) is_stray[position] = true;
  for (std::size_t i = 0; i < entries_.size(); ++i) look_for_hidden(i, is_stray[i]);
}

std::span<const std::size_t> ZipAudit::affordable(const ZipPositions& suspects) const {
  const std::size_t most = is_remote_ ? most_remote_suspects : most_local_suspects;
  return std::span(suspects).first(std::min(suspects.size(), most));
}

void ZipAudit::look_for_hidden(std::size_t position, bool is_stray) {
  const auto& [key, entry] = entries_[position];
  const LocalHeaderCheck header = check_local_header(entry);
  if (header.has_same_name) return;
  // Without a matching header, it is the offset that is damaged. An ordinary name is then trusted.
  if (header.other_name) {
    hidden_.push_back({zip_key_of(*header.other_name).value_or(key), {key, header.fault}});
  } else if (is_stray) {
    hidden_.push_back({std::nullopt, {key, header.fault}});
  }
}

void ZipAudit::require_listed_name(std::size_t position) const {
  const auto& [key, entry] = entries_[position];
  const LocalHeaderCheck header = check_local_header(entry);
  if (!header.has_same_name) fail_for_damaged_name({key, header.fault});
}

void ZipAudit::check_lookup(std::string_view key, bool was_found) const {
  for (const Hidden& hidden : hidden_) {
    if (hidden.key ? *hidden.key == key : !was_found) fail_for_damaged_name(hidden.fault);
  }
  if (was_found || is_checked_whole_) return;
  constexpr std::size_t least_absent_keys = 64;
  // After so many searches, it is cheaper to read each local header once than to go on searching.
  if (!is_remote_ && ++absent_keys_ == least_absent_keys + entries_.size() / 4) {
    const auto is_sound = [](const auto& named) {
      return check_local_header(named.second).has_same_name;
    };
    is_checked_whole_ = std::all_of(entries_.begin(), entries_.end(), is_sound);
  }
  for_each_similar_name(entries_, key, [&](std::size_t position, unsigned differing_bits) {
    if (!is_remote_ || std::has_single_bit(differing_bits)) require_listed_name(position);
  });
}

void ZipAudit::check_listing(std::string_view prefix, const std::vector<StoreEntry>& listed) const {
  for (const Hidden& hidden : hidden_) {
    if (!hidden.key || listing_lacks(*hidden.key, prefix, listed)) {
      fail_for_damaged_name(hidden.fault);
    }
  }
  if (is_checked_whole_) return;
  for_each_similar_name(suspects_.by_folder, prefix, [&](std::size_t folder, unsigned bits) {
    if (is_remote_ && std::popcount(bits) > 1) return;
    for (const std::size_t position : affordable(suspects_.by_folder[folder].second)) {
      require_listed_name(position);
    }
  });
}

std::vector<ZipFault> ZipAudit::faults(std::string_view prefix) const {
  std::vector<ZipFault> found;
  for (const auto& [key, entry] : entries_) {
    if (!key.starts_with(prefix)) continue;
    LocalHeaderCheck header = check_local_header(entry);
    if (!header.fault.empty()) found.push_back({key, std::move(header.fault)});
  }
  return found;
}

}  // namespace omnizarr
