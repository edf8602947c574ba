#include "zarr/ops/validate/findings.hpp"

#include <algorithm>
#include <array>

#include "core/document_names.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "zarr/ops/common/packet.hpp"

namespace omnizarr {
namespace {

using enum FindingId;
using enum Severity;

constexpr std::string_view rewrite = "Rewrite the array with `omnizarr convert`.";
constexpr std::string_view rewrite_if_needed =
    "If such a reader matters, rewrite the array with `omnizarr convert` and the default codecs.";
constexpr std::string_view restore =
    "Restore it from a copy, or write it again. If it is erased, it reads as the fill value.";
constexpr std::string_view reconsolidate = "Run `omnizarr consolidate` on the group.";
constexpr std::string_view nothing_to_do = "Nothing, unless such a reader matters.";

constexpr auto kinds = std::to_array<FindingKind>({
    {invalid_metadata, "invalid-metadata", error, false, Topic::member,
     "Correct the document, or restore it from a copy."},
    {unsupported, "unsupported", error, false, Topic::member,
     "The data may be sound. Rewrite it with its writer, using what the core spec has."},
    {limit_exceeded, "limit-exceeded", error, false, Topic::member,
     "If the metadata is right, rewrite the array with its writer, within the limit."},
    {io_error, "io-error", error, false, Topic::keys,
     "Check the permissions, the disk or the connection, and validate again."},
    {damaged_chunk, "damaged-chunk", error, false, Topic::chunks, restore},
    {damaged_shard, "damaged-shard", error, false, Topic::sharding, restore},
    {damaged_zip, "damaged-zip", error, false, Topic::keys,
     "Restore the zip file from a copy, or try to repair it with `zip -FF`."},
    {missing_metadata, "missing-metadata", error, false, Topic::hierarchy,
     "Restore the array's metadata; copying tools often skip `.zarray`. Or remove the folder."},
    {unreachable_chunk, "unreachable-chunk", error, false, Topic::keys,
     "State the separator that the keys have, or rename them."},
    {stale_consolidated, "stale-consolidated", error, true, Topic::consolidated, reconsolidate},
    {damaged_consolidated, "damaged-consolidated", error, false, Topic::consolidated,
     reconsolidate},
    {reserved_name, "reserved-name", error, true, Topic::names, "Rename the node."},
    {out_of_grid, "out-of-grid", warning, true, Topic::keys,
     "Remove it, unless the shape is wrong: it comes back into view if the array grows."},
    {shard_overlap, "shard-overlap", warning, true, Topic::sharding,
     "Compare the values with their source: the index is probably damaged."},
    {leftover_temporary, "leftover-temporary", warning, true, Topic::keys,
     "Remove it once no writer is running."},
    {ambiguous_node, "ambiguous-node", warning, true, Topic::hierarchy,
     "Remove the document that is out of date."},
    {mixed_formats, "mixed-formats", warning, true, Topic::hierarchy,
     "Bring the hierarchy to one format with `omnizarr convert --format`."},
    {unchecked, "unchecked", warning, true, Topic::keys,
     "Validate a copy in a store that can list its keys."},
    {wide_integer_fill, "wide-integer-fill", warning, true, Topic::member,
     "If such a reader matters, use a fill value within 2^53."},
    {axis_order, "axis-order", warning, true, Topic::member, rewrite_if_needed},
    {short_hand_name, "short-hand-name", warning, true, Topic::member,
     R"(Write it as {"name": ...}, with no `must_understand`.)"},
    {optional_extension, "optional-extension", warning, true, Topic::member,
     "If such a reader matters, move it into the attributes."},
    {filter_chain, "filter-chain", warning, true, Topic::member, rewrite_if_needed},
    {blosc_settings, "blosc-settings", warning, true, Topic::member,
     "State the shuffle mode and, in v3, the type size that were used."},
    {zstd_stream, "zstd-stream", warning, true, Topic::chunks, rewrite_if_needed},
    {shard_layout, "shard-layout", warning, true, Topic::sharding, rewrite_if_needed},
    {utf8_metadata, "utf8-metadata", warning, true, Topic::member,
     "Write the characters as \\u escapes."},
    {cf_dimension_length, "cf-dimension-length", warning, true, Topic::xarray,
     "Bring the arrays to one length, or rename the dimension in one of them."},
    {cf_dimension_names, "cf-dimension-names", warning, true, Topic::xarray,
     "Name the axes with `omnizarr attrs --set-dimension-names`."},
    {cf_fill_attribute, "cf-fill-attribute", warning, true, Topic::xarray,
     "Correct or remove the attribute with `omnizarr attrs`."},
    {ome_metadata, "ome-metadata", warning, true, Topic::ome,
     "Correct the attribute with `omnizarr attrs`. If only the version does not suit the format, "
     "`omnizarr convert` translates it."},
    {ome_hierarchy, "ome-hierarchy", warning, true, Topic::ome,
     "Restore or rewrite the node that is named, or correct the attributes that name it."},
    {omitted_default, "omitted-default", note, true, Topic::member, "Spell the default out."},
    {oversized_chunk, "oversized-chunk", note, true, Topic::member, nothing_to_do},
    {scalar_array, "scalar-array", note, true, Topic::member, nothing_to_do},
    {null_fill, "null-fill", note, true, Topic::member,
     "State a fill value if any chunk is absent."},
});

static_assert([] {
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i].id != static_cast<FindingId>(i)) return false;
  }
  return kinds.back().id == null_fill;
}());

struct QuirkAdvice {
  QuirkId id;
  Topic topic;
  std::string_view remedy;
};

/// For the quirks that are not settled by spelling a member as the spec does.
constexpr auto quirk_advice = std::to_array<QuirkAdvice>({
    {QuirkId::json_bare_nan, Topic::member, R"(Put it in quotes, as "NaN" or "Infinity".)"},
    {QuirkId::json_byte_order_mark, Topic::member, "Save the document without the mark."},
    {QuirkId::null_member, Topic::member, "Leave the member out."},
    {QuirkId::v2_extra_member, Topic::member, "Remove the member, unless its writer needs it."},
    {QuirkId::empty_filters, Topic::member, "Write null."},
    {QuirkId::fill_out_of_range, Topic::member, "State a fill value that the type can hold."},
    {QuirkId::unregistered_data_type, Topic::member, nothing_to_do},
    {QuirkId::codec_extra_member, Topic::member, "Remove the setting."},
    {QuirkId::gzip_holds_zlib, Topic::chunks, "Encode the chunk as the metadata states."},
    {QuirkId::blosc_trailing_bytes, Topic::chunks, "Cut the chunk to the length of its frame."},
    {QuirkId::short_edge_chunk, Topic::chunks, "Pad the chunk to the full chunk shape."},
    {QuirkId::shard_empty_marker, Topic::sharding, "Set the offset to 2^64 - 1 as well."},
    {QuirkId::separator_mismatch, Topic::keys, "State the separator that the keys have."},
    {QuirkId::n5_bare_lz4, Topic::chunks, rewrite},
    {QuirkId::zip_top_folder, Topic::keys, rewrite},
    {QuirkId::zip_duplicate_entry, Topic::keys, rewrite},
    {QuirkId::implicit_group, Topic::hierarchy, "Give the folder the metadata of a group."},
    {QuirkId::stray_file, Topic::keys, "Remove it, or move it out of the hierarchy."},
    {QuirkId::fill_plain_text, Topic::member, rewrite},
    {QuirkId::object_as_json, Topic::chunks, nothing_to_do},
});

QuirkAdvice advice_for(std::string_view quirk) {
  for (const QuirkAdvice& advice : quirk_advice) {
    if (quirk_kind(advice.id).name == quirk) return advice;
  }
  return {{}, Topic::member, "Write the member as the spec spells it."};
}

std::string_view outermost_member(std::string_view pointer) {
  return pointer.empty() ? pointer : split(pointer, '/')[1];
}

std::string_view v2_section(Topic topic, const Occurrence& place) {
  if (topic == Topic::hierarchy || topic == Topic::names) return "hierarchies";
  if (topic != Topic::member) return "chunks";
  if (place.key.ends_with(v2_attributes_name)) return "attributes";
  if (place.key.ends_with(v2_group_name)) return "groups";
  const std::string_view member = outermost_member(place.pointer);
  if (member == "dtype") return "data-type-encoding";
  if (member == "fill_value") return "fill-value-encoding";
  return member == "filters" ? "filters" : "metadata";
}

std::string v3_section(Topic topic, const Occurrence& place) {
  switch (topic) {
    case Topic::sharding: return "codecs/sharding-indexed/index.html";
    case Topic::chunks: return "core/index.html#chunk-encoding";
    case Topic::keys:
    case Topic::hierarchy: return "core/index.html#storage";
    case Topic::names: return "core/index.html#node-names";
    case Topic::consolidated: return "core/index.html#group-metadata";
    case Topic::member:
    case Topic::xarray:
    case Topic::ome: break;
  }
  std::string member(outermost_member(place.pointer));
  std::replace(member.begin(), member.end(), '_', '-');
  for (const char* known : {"shape", "data-type", "chunk-grid", "chunk-key-encoding", "fill-value",
                            "codecs", "attributes", "storage-transformers", "dimension-names"}) {
    if (member == known) return "core/index.html#array-metadata-" + member;
  }
  return "core/index.html#metadata";
}

std::string spec_link(Format format, Topic topic, const Occurrence& place) {
  if (topic == Topic::xarray) {
    return "https://docs.xarray.dev/en/stable/internals/zarr-encoding-spec.html";
  }
  if (topic == Topic::ome)
    return fmt::format("https://ngff.openmicroscopy.org/{}/", format == Format::v2 ? "0.4" : "0.5");
  const std::string specs = "https://zarr-specs.readthedocs.io/en/latest/";
  switch (format) {
    case Format::v2:
      // The v2 spec predates `.zmetadata`, which zarr-python defined.
      if (topic == Topic::consolidated) {
        return "https://zarr.readthedocs.io/en/v2.18.7/tutorial.html#consolidating-metadata";
      }
      return fmt::format("{}v2/v2.0.html#{}", specs, v2_section(topic, place));
    case Format::n5: return "https://github.com/saalfeldlab/n5#file-system-specification";
    case Format::hdf5: return "https://support.hdfgroup.org/documentation/hdf5/latest/_f_m_t3.html";
    case Format::netcdf3:
      return "https://docs.unidata.ucar.edu/netcdf-c/current/file_format_specifications.html";
    default: return specs + "v3/" + v3_section(topic, place);
  }
}

FindingId finding_for(Errc code, FindingId damage) {
  switch (code) {
    case Errc::invalid_metadata: return damage == damaged_consolidated ? damage : invalid_metadata;
    case Errc::unsupported: return unsupported;
    case Errc::limit_exceeded: return limit_exceeded;
    case Errc::io:
    case Errc::not_found:
    case Errc::conflict: return io_error;
    default: return damage;
  }
}

}  // namespace

std::span<const FindingKind> finding_kinds() { return kinds; }

std::string finding_name(FindingId id) {
  return std::string(kinds.at(static_cast<std::size_t>(id)).name);
}

void Findings::add(const Subject& subject, FindingId id, Occurrence place,
                   std::optional<Severity> severity) {
  const FindingKind& kind = kinds.at(static_cast<std::size_t>(id));
  Finding finding{std::string(kind.name), severity.value_or(kind.severity), kind.readable,
                  spec_link(subject.format, kind.topic, place), std::string(kind.remedy)};
  finding.count = 1;
  record(subject, std::move(finding), std::move(place));
}

void Findings::add(const Subject& subject, const Error& thrown, FindingId damage,
                   Occurrence place) {
  if (thrown.code() == Errc::cancelled) throw thrown;
  if (place.key == subject.path && !thrown.key().empty()) place.key = thrown.key();
  place.pointer = thrown.pointer();
  place.message = thrown.cause();
  add(subject, finding_for(thrown.code(), damage), std::move(place));
}

void Findings::add(const Subject& subject, const QuirkLog& quirks,
                   const std::vector<Shape>& inner_chunk) {
  for (const Quirk& quirk : quirks.entries()) {
    const QuirkAdvice advice = advice_for(quirk.id);
    Occurrence place{quirk.key, quirk.pointer, inner_chunk, quirk.detail};
    Finding finding{quirk.id, quirk.forbidden ? error : warning, true,
                    spec_link(subject.format, advice.topic, place), std::string(advice.remedy)};
    finding.count = quirk.count;
    record(subject, std::move(finding), std::move(place));
  }
}

void Findings::add(const Subject& subject, QuirkId id, std::string_view found,
                   std::string_view key) {
  QuirkLog quirks(false, subject.format == Format::v3);
  quirks.note(id, found, key);
  add(subject, quirks);
}

void Findings::record(const Subject& subject, Finding finding, Occurrence place) {
  // A store that cannot be reached fails alike everywhere.
  const bool by_node = !finding.readable && finding.id != finding_name(io_error);
  const std::string name =
      fmt::format("{} {} {}", finding.id, by_node ? subject.path : "", finding.spec);
  add_to_group(name, std::move(finding), {std::move(place)});
}

void Findings::add_to_group(const std::string& name, Finding finding,
                            std::vector<Occurrence> places) {
  const std::uint64_t count = std::exchange(finding.count, 0);
  const std::lock_guard lock(mutex_);
  Group& group = groups_.try_emplace(name, Group{std::move(finding)}).first->second;
  group.finding.count += count;
  for (Occurrence& place : places) group.places.insert(std::move(place));
  while (group.places.size() > std::max<std::size_t>(most_places_, 1))
    group.places.erase(std::prev(group.places.end()));
}

void Findings::clear() {
  const std::lock_guard lock(mutex_);
  groups_.clear();
}

void packet_fields(auto& packet, Occurrence& place) {
  packet(place.key, place.pointer, place.inner_chunk, place.message);
}

void packet_fields(auto& packet, Finding& finding) {
  packet(finding.id, finding.severity, finding.readable, finding.spec, finding.remedy,
         finding.count, finding.places);
}

std::string Findings::packet() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  std::vector<Finding> findings;
  for (const auto& [name, group] : groups_) {
    names.push_back(name);
    findings.emplace_back(group.finding).places.assign(group.places.begin(), group.places.end());
  }
  return packet_of(names, findings);
}

void Findings::add_packet(std::string_view packet) {
  std::vector<std::string> names;
  std::vector<Finding> findings;
  (PacketReader(packet))(names, findings);
  for (std::size_t number = 0; number < names.size(); ++number) {
    std::vector<Occurrence> places = std::exchange(findings.at(number).places, {});
    add_to_group(names[number], std::move(findings[number]), std::move(places));
  }
}

std::vector<Finding> Findings::sorted() const {
  const std::lock_guard lock(mutex_);
  std::vector<Finding> findings;
  for (const auto& [name, group] : groups_) {
    findings.push_back(group.finding);
    findings.back().places.assign(group.places.begin(), group.places.end());
  }
  std::stable_sort(findings.begin(), findings.end(), [](const Finding& a, const Finding& b) {
    return a.severity != b.severity ? a.severity > b.severity : !a.readable && b.readable;
  });
  return findings;
}

}  // namespace omnizarr
