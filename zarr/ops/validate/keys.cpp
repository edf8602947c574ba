// The keys below an array: which are chunks, and which belong to nothing.
#include "zarr/store/keys.hpp"

#include <algorithm>

#include "core/document_names.hpp"
#include "core/text.hpp"
#include "zarr/foreign/file_formats.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/ops/validate/survey.hpp"
#include "zarr/store/entry_roles.hpp"

namespace omnizarr {
namespace {

/// In a store that cannot list, a grid of more chunks is not tried key by key.
constexpr std::int64_t most_probes = std::int64_t{1} << 22;

class ChunkLister {
 public:
  ChunkLister(Survey& survey, SurveyedArray& array)
      : survey_(survey),
        array_(array),
        metadata_(array.state->metadata),
        location_(array.state->node->location()),
        counts_(metadata_.grid.chunk_counts(metadata_.shape)) {}

  /// `folder` is "" or ends with a slash. One that cannot be listed does not hide the others.
  void walk(const std::string& folder) {
    std::vector<std::string> folders;
    survey_.findings.attempt(array_.subject, [&] {
      location_.store->list(location_.key(folder), [&](const StoreEntry& entry) {
        require_no_stop(survey_.options.stop);
        const std::string key = folder + entry.name;
        // A folder in the place of a chunk keeps it from being read, so it is checked as one.
        if (!entry.is_prefix || metadata_.keys.parse(key, counts_.size())) {
          add_key(key, entry.size);
        } else {
          folders.push_back(key + "/");
        }
        return true;
      });
    });
    for (const std::string& below : folders) walk(below);
  }

  void ask_source() {
    QuirkLog quirks(false, false);
    array_.state->chunks->list(
        [&](const Dims& index, std::uint64_t size) { add(index, KeyEncoding().key(index), size); },
        quirks);
    survey_.findings.add(array_.subject, quirks);
  }

  void probe() {
    const std::optional<std::int64_t> count = checked_product(counts_);
    if (!count || *count > most_probes) {
      return report(FindingId::unchecked, location_.shown,
                    fmt::format("the store cannot list, and a grid of {} chunks is too large to "
                                "try each key",
                                to_string(counts_)));
    }
    for (std::int64_t position = 0; position < *count; ++position) {
      array_.chunks.push_back(KeyEncoding().key(unravel(position, counts_)));
    }
  }

 private:
  void report(FindingId id, std::string key, std::string message) {
    survey_.findings.add(array_.subject, id, {std::move(key), "", {}, std::move(message)});
  }

  bool is_in_grid(const Dims& index) const {
    return std::equal(index.begin(), index.end(), counts_.begin(), std::less<>());
  }

  void add_key(const std::string& key, std::uint64_t size) {
    if (const auto index = metadata_.keys.parse(key, counts_.size())) {
      array_.has_declared_keys = true;
      add(*index, key, size);
    } else if (const auto other =
                   metadata_.keys.with_other_separator().parse(key, counts_.size())) {
      add_misnamed(*other, key, size);
    } else if (is_stray_in_array(key)) {
      report_stray_key(survey_.findings, array_.subject, key, "it is not the key of a chunk");
    }
  }

  void add(const Dims& index, const std::string& key, std::uint64_t size) {
    if (!is_in_grid(index)) {
      return report(FindingId::out_of_grid,
                    location_.show(array_.has_keys ? key : metadata_.keys.key(index)),
                    fmt::format("the chunk {} lies outside the grid of {} chunks", to_string(index),
                                to_string(counts_)));
    }
    array_.chunks.push_back(key);
    survey_.listed_bytes += size;
  }

  void add_misnamed(const Dims& index, const std::string& key, std::uint64_t size) {
    const std::string declared = metadata_.keys.key(index);
    if (has_document(location_, declared)) {
      return report_stray_key(survey_.findings, array_.subject, key,
                              "the same chunk is also stored as " + declared);
    }
    add(index, key, size);
    if (!is_in_grid(index)) return;
    array_.misnamed.push_back(key);
    const std::string found = "the metadata gives this chunk the key " + declared;
    if (metadata_.keys.separator_in_doubt) {
      survey_.findings.add(array_.subject, QuirkId::separator_mismatch, found, location_.show(key));
    } else {
      report(FindingId::unreachable_chunk, location_.show(key),
             found + ", so it reads as the fill value");
    }
  }

  Survey& survey_;
  SurveyedArray& array_;
  const ArrayMetadata& metadata_;
  const Location& location_;
  const Dims counts_;
};

}  // namespace

Dims SurveyedArray::index_of(const std::string& chunk) const {
  const std::size_t rank = state->metadata.shape.size();
  const KeyEncoding keys = has_keys ? state->metadata.keys : KeyEncoding();
  const std::optional<Dims> index = keys.parse(chunk, rank);
  return index ? *index : keys.with_other_separator().parse(chunk, rank).value();
}

void report_stray_key(Findings& findings, const Subject& subject, const std::string& key,
                      std::string_view why) {
  const std::string place = Location{nullptr, "", subject.path}.show(key);
  const std::vector<std::string_view> segments = split(key, '/');
  if (std::none_of(segments.begin(), segments.end(), is_temporary_name)) {
    return findings.add(subject, QuirkId::stray_file, why, place);
  }
  findings.add(subject, FindingId::leftover_temporary,
               {.key = place, .message = "a write is under way, or was cut short"});
}

void list_chunks(Survey& survey, SurveyedArray& array) {
  const Node& node = *array.state->node;
  ChunkLister lister(survey, array);
  if (!is_one_file(node.format()) && !node.location().store->traits().listable) {
    lister.probe();
  } else if (is_zarr(node.format()) && array.state->keyed != nullptr) {
    array.has_keys = true;
    lister.walk("");
  } else {
    lister.ask_source();
  }
}

}  // namespace omnizarr
