// The walk over a hierarchy. It follows the keys of the store, never consolidated metadata, and a
// fault in one node does not stop the checks of the others.
#include <algorithm>
#include <iterator>

#include "core/document_names.hpp"
#include "core/stop.hpp"
#include "core/text.hpp"
#include "core/url_text.hpp"
#include "zarr/handles/members.hpp"
#include "zarr/hierarchy/hierarchy.hpp"
#include "zarr/metadata/documents.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/open/open_node.hpp"
#include "zarr/ops/common/digest.hpp"
#include "zarr/ops/common/tree.hpp"
#include "zarr/ops/validate/survey.hpp"
#include "zarr/ops/with_crew.hpp"
#include "zarr/store/entry_roles.hpp"
#include "zarr/store/keys.hpp"

namespace omnizarr {
namespace {

constexpr int deepest_hierarchy = 256;

/// What lies in and below a folder.
struct Contents {
  std::optional<Format> format{};  ///< Of a node that belongs to the same hierarchy.
  bool has_chunks = false;
  bool has_other_files = false;
  std::vector<std::string> strays{};
  /// Files that are named as chunks are. In a folder of sidecars they are sidecars too.
  std::vector<std::string> chunks{};
  std::vector<std::string> orphans{};  ///< Folders that hold nothing but chunks.
};

/// What a folder inherits from those above it.
struct Above {
  std::optional<Format> group{};  ///< The format of the nearest group.
  /// The only source of names in a store that cannot list.
  MemberFinder finder{};
  int depth = 0;
};

std::vector<std::string_view> node_documents(const Location& location) {
  std::vector<std::string_view> names;
  for (const std::string_view name : node_document_names) {
    if (has_document(location, name)) names.push_back(name);
  }
  return names;
}

class Walk {
 public:
  explicit Walk(Survey& survey) : survey_(survey), findings_(survey.findings) {}

  void zarr_hierarchy(const Location& root) {
    const std::optional<Format> format = visit(root, {}).format;
    if (format) findings_.attempt({root.shown, *format}, [&] { check_ancestors(root, *format); });
  }

  void foreign_hierarchy(const NodePtr& node, int depth) {
    require_no_stop(survey_.options.stop);
    survey_node(survey_, node);
    if (node->is_array()) return;
    const Subject subject{node->location().shown, node->format()};
    QuirkLog quirks(false, false);
    std::vector<std::string> names;
    findings_.attempt(subject, [&] {
      require_depth(depth);
      names = node->child_names(quirks);
    });
    findings_.add(subject, quirks);
    std::sort(names.begin(), names.end());
    for (const std::string& name : names) {
      findings_.attempt({node->location().show(name), node->format()}, [&] {
        if (const NodePtr child = node->child(name)) foreign_hierarchy(child, depth + 1);
      });
    }
  }

  void compare_consolidated() const {
    for (const auto& [group, format, scope] : groups_) {
      check_consolidated(survey_, group, format, scope);
    }
  }

 private:
  /// A group whose consolidated metadata may hold copies of what lies below `scope`.
  struct Comparison {
    Location group;
    Format format;
    Location scope;
  };

  /// What the walk has found in and below one folder.
  struct Branch {
    explicit Branch(const ValidateOptions& options) : survey(options) {}

    Survey survey;
    Contents contents;
    std::vector<Comparison> groups;
  };

  void adopt(Branch& branch) {
    Survey& part = branch.survey;
    for (SurveyedArray& array : part.arrays) array.summary += survey_.report.arrays.size();
    std::ranges::move(part.arrays, std::back_inserter(survey_.arrays));
    std::ranges::move(part.report.arrays, std::back_inserter(survey_.report.arrays));
    std::ranges::move(part.repairs, std::back_inserter(survey_.repairs));
    std::ranges::move(branch.groups, std::back_inserter(groups_));
    survey_.report.groups += part.report.groups;
    survey_.listed_bytes += part.listed_bytes;
    survey_.documents.merge(part.documents);
    survey_.repaired_documents.merge(part.repaired_documents);
    survey_.cf.merge(part.cf);
    survey_.ome.merge(part.ome);
    findings_.add_packet(part.findings.packet());
  }

  static void require_depth(int depth) {
    if (depth < deepest_hierarchy) return;
    fail(Errc::limit_exceeded, "the hierarchy is more than {} levels deep", deepest_hierarchy);
  }

  Contents visit(const Location& location, const Above& above) {
    Contents contents;
    findings_.attempt({location.shown, above.group.value_or(Format::v3)}, [&] {
      require_no_stop(survey_.options.stop);
      require_depth(above.depth);
      const std::vector<std::string_view> documents = node_documents(location);
      if (documents.empty()) {
        contents = visit_plain_folder(location, above);
        return;
      }
      contents.format = documents[0] == v3_document_name ? Format::v3 : Format::v2;
      check_position(location, *contents.format, documents, above);
      visit_node(location, *contents.format, documents[0], above);
    });
    return contents;
  }

  Contents visit_plain_folder(const Location& location, const Above& above) {
    Contents contents = visit_members(location, above);
    if (contents.format) {
      const Format format = above.group.value_or(*contents.format);
      report_missing_group(location, format);
      plan_group_creation(survey_, location, format);
      report_strays(location, format, contents);
    }
    return contents;
  }

  void visit_node(const Location& location, Format format, std::string_view document, Above above) {
    NodePtr node;
    findings_.attempt({location.shown, format}, [&] {
      if (auto text = read_document(location, document)) {
        survey_.documents[location.key(document)] = std::move(*text);
      }
      node = find_zarr_node(location, format, false);
    });
    if (node) survey_node(survey_, node);
    if (node ? node->is_array() : document == v2_array_name) return;
    // A damaged `zarr.json` may be a group's, so nodes are looked for below it too.
    above.group = format;
    if (node) {
      groups_.push_back({location, format, location});
      if (!location.store->traits().listable) find_unlisted_members(*node, above.finder);
    }
    const Contents contents = visit_members(location, above);
    if (node) report_strays(location, format, contents);
  }

  void report_unchecked(const std::string& path, Format format, std::string message) {
    findings_.add({path, format}, FindingId::unchecked,
                  {.key = path, .message = std::move(message)});
  }

  void find_unlisted_members(const Node& group, MemberFinder& finder) {
    const Location& location = group.location();
    try {
      finder.enter(group);
    } catch (const Error& error) {
      if (error.code() == Errc::invalid_metadata) return;  // check_consolidated reports it.
      throw;
    }
    if (finder.holder_above())
      groups_.push_back({*finder.holder_above(), group.format(), location});
    if (finder.source() == Members::unknown) {
      report_unchecked(location.shown, group.format(),
                       "the store cannot list, and the group has neither consolidated metadata nor "
                       "OME-Zarr attributes, so its members are unknown");
    } else if (!finder.caveat().empty() &&
               (finder.source() == Members::ome || finder.holder_above())) {
      report_unchecked(location.shown, group.format(), finder.caveat());
    }
  }

  static std::vector<StoreEntry> entries_of(const Location& location, const Above& above) {
    std::vector<StoreEntry> entries;
    if (location.store->traits().listable) {
      location.store->list(location.prefix, [&](const StoreEntry& entry) {
        entries.push_back(entry);
        return true;
      });
    } else {
      for (std::string& name : above.finder.names(location)) {
        entries.push_back({std::move(name), true});
      }
    }
    std::sort(entries.begin(), entries.end(),
              [](const StoreEntry& a, const StoreEntry& b) { return a.name < b.name; });
    return entries;
  }

  Contents visit_members(const Location& location, Above above) {
    ++above.depth;
    Contents contents;
    std::vector<StoreEntry> entries = entries_of(location, above);
    // Each folder gets a survey of its own, so that the report does not depend on which ends first.
    std::vector<std::unique_ptr<Branch>> branches(entries.size());
    for_each_member(*location.store, survey_.options.context, entries.size(), [&](std::size_t i) {
      const StoreEntry& entry = entries[i];
      if (!entry.is_prefix || is_never_member(entry.name)) return;
      branches[i] = std::make_unique<Branch>(survey_.options);
      Walk walk(branches[i]->survey);
      branches[i]->contents = walk.visit(
          location.child(entry.name), {above.group, above.finder.below(entry.name), above.depth});
      branches[i]->groups = std::move(walk.groups_);
    });
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const StoreEntry& entry = entries[i];
      const std::unique_ptr<Branch> branch = std::move(branches[i]);
      if (branch) adopt(*branch);
      if (branch && branch->contents.format) {
        // A folder of several stores is not their group.
        if (above.group || !entry.name.ends_with(".zarr"))
          contents.format = branch->contents.format;
      } else if (above.finder.is_named_by_attributes(entry.name)) {
        report_unchecked(location.show(entry.name), above.group.value_or(Format::v3),
                         "OME-Zarr attributes name it, but the store has no metadata for it");
      } else {
        add_other_entry(location, entry, branch ? &branch->contents : nullptr, contents);
      }
    }
    return contents;
  }

  /// For an entry that leads to no node. `folder` is what it holds, or null if it is a file.
  static void add_other_entry(const Location& location, const StoreEntry& entry,
                              const Contents* folder, Contents& contents) {
    const EntryRole role = role_of(location, entry);
    if (role == EntryRole::document || role == EntryRole::history) return;
    if (role != EntryRole::sidecar && role != EntryRole::chunk) {
      contents.strays.push_back(entry.name);
    } else if (folder != nullptr && folder->has_chunks && !folder->has_other_files) {
      contents.has_chunks = true;
      contents.orphans.push_back(entry.name);
    } else if (folder != nullptr) {
      contents.has_other_files |= folder->has_other_files;
      for (const std::string& name : folder->strays)
        contents.strays.push_back(entry.name + "/" + name);
    } else if (role == EntryRole::chunk) {
      contents.has_chunks = true;
      contents.chunks.push_back(entry.name);
    } else if (!entry.name.starts_with('.')) {
      contents.has_other_files = true;
    }
  }

  void report_strays(const Location& location, Format format, const Contents& contents) {
    const Subject subject{location.shown, format};
    for (const std::vector<std::string>* names : {&contents.strays, &contents.chunks}) {
      for (const std::string& name : *names)
        report_stray_key(findings_, subject, name, "it is not part of the hierarchy");
    }
    for (const std::string& name : contents.orphans) {
      findings_.add({location.show(name), format}, FindingId::missing_metadata,
                    {.key = location.show(name),
                     .message = fmt::format("the folder holds chunks, but no {}",
                                            document_name(format, true))});
    }
  }

  void report_missing_group(const Location& folder, Format format) {
    findings_.add({folder.shown, format}, QuirkId::implicit_group,
                  fmt::format("the parent group has no {}", document_name(format, false)),
                  folder.shown);
  }

  void check_position(const Location& location, Format format,
                      const std::vector<std::string_view>& documents, const Above& above) {
    const auto add = [&](FindingId id, std::string message) {
      findings_.add({location.shown, format}, id,
                    {.key = location.shown, .message = std::move(message)});
    };
    if (documents.size() > 1) {
      add(FindingId::ambiguous_node,
          fmt::format("found both {0} and {1}; omnizarr goes by {0}, and other readers may not",
                      documents[0], documents[1]));
    }
    if (above.group && *above.group != format) {
      add(FindingId::mixed_formats,
          "it is of the other Zarr format than its group, so most "
          "readers do not list it");
    }
    if (above.group && format == Format::v3 && location.name().starts_with("__")) {
      add(FindingId::reserved_name, "a name must not start with \"__\"");
    }
  }

  /// Folders above the root are reported, and never repaired: they were not asked about.
  void check_ancestors(const Location& root, Format format) {
    if (!root.store->traits().listable) return;
    for (const Location& ancestor : ancestors_in_hierarchy(root, format)) {
      if (node_documents(ancestor).empty()) {
        report_missing_group(ancestor, format);
      } else {
        groups_.push_back({ancestor, format, root});
      }
    }
  }

  Survey& survey_;
  Findings& findings_;
  std::vector<Comparison> groups_;
};

void report_store_quirks(Findings& findings, const Location& location, Format format) {
  for (const auto& [id, found] : location.quirks) {
    findings.add({location.shown, format}, id, found, location.shown);
  }
}

void walk_from_root(const Location& location, Survey& survey, Walk& walk) {
  NodePtr root;
  try {
    root = open_node(location, {.consolidated = false, .context = survey.options.context});
  } catch (const Error& error) {
    const Errc code = error.code();
    if (code == Errc::not_found || code == Errc::io || code == Errc::invalid_argument) throw;
    if (error.key() == location.show(v3_document_name)) return walk.zarr_hierarchy(location);
    return survey.findings.add({location.shown, Format::v2}, error, FindingId::invalid_metadata,
                               {location.shown});
  }
  report_store_quirks(survey.findings, root->location(), root->format());
  is_zarr(root->format()) ? walk.zarr_hierarchy(root->location()) : walk.foreign_hierarchy(root, 0);
}

/// This check runs after that of the chunks, since reading the chunks checks most headers in
/// parallel.
void report_zip_faults(Findings& findings, const Location& root) {
  const Subject subject{root.shown, Format::v3};
  findings.attempt(subject, [&] {
    for (const Error& fault : root.store->faults(root.prefix)) {
      const std::size_t known = fault.key().starts_with(root.prefix) ? root.prefix.size() : 0;
      const Error placed(fault.code(), fault.cause(), root.show(fault.key().substr(known)));
      findings.add(subject, placed, FindingId::damaged_zip, {root.shown});
    }
  });
}

/// Puts the chunks in an order that does not depend on the listing, and returns a digest of them.
std::string settle_order(Survey& survey) {
  std::uint64_t digest = 0;
  for (SurveyedArray& array : survey.arrays) {
    std::sort(array.chunks.begin(), array.chunks.end());
    for (const std::string& chunk : array.chunks) digest = digest_of(chunk, digest);
  }
  return fmt::format("{} {}", survey.report.arrays.size(), digest);
}

/// Fills in `survey`, and plans the repairs.
void survey_root(Crew& crew, FunctionRef<Location()> locate_root, Survey& survey) {
  Walk walk(survey);
  Location root;
  crew.agree(
      [&] {
        root = locate_root();
        walk_from_root(root, survey, walk);
        return crew.size() > 1 ? settle_order(survey) : "";
      },
      "do not see the same chunks");
  check_chunks(survey, crew);
  if (!crew.leads()) return;
  report_zip_faults(survey.findings, root);
  for (const SurveyedArray& array : survey.arrays) plan_separator_repair(survey, array);
  walk.compare_consolidated();
  survey.cf.report(survey.findings,
                   std::ranges::count(survey.options.require, Convention::cf) != 0);
  survey.ome.report(survey.findings,
                    std::ranges::count(survey.options.require, Convention::ome) != 0);
  // A check that a stop has cut short must not pass for one that found nothing.
  require_no_stop(survey.options.stop);
}

ValidationReport report_of(Survey& survey) {
  ValidationReport report = std::move(survey.report);
  std::set<std::string> fixable;
  for (const PlannedRepair& planned : survey.repairs) {
    report.repairs.push_back(planned.repair);
    fixable.insert(planned.repair.findings.begin(), planned.repair.findings.end());
  }
  report.findings = survey.findings.sorted();
  for (Finding& finding : report.findings) {
    finding.fixable = fixable.contains(finding.id);
    if (finding.severity == Severity::error) report.valid = false;
  }
  return report;
}

/// A repair that fails does not stop the others.
std::vector<Repair> apply_repairs(const Survey& survey) {
  std::vector<Repair> repairs;
  for (const PlannedRepair& planned : survey.repairs) {
    require_no_stop(survey.options.stop);
    Repair& repair = repairs.emplace_back(planned.repair);
    try {
      const StopScope stop = StopScope::uninterrupted();
      planned.apply();
      repair.status = Repair::Status::done;
    } catch (const Error& error) {
      if (error.code() == Errc::cancelled) throw;
      repair.status = Repair::Status::failed;
      repair.failure = error.what();
    }
  }
  return repairs;
}

/// `locate_root` runs as a step of the crew, so that a failure reaches every process.
ValidationReport validate_root(Crew& crew, FunctionRef<Location()> locate_root,
                               const ValidateOptions& options) {
  if (options.fix && crew.size() > 1)
    fail(Errc::invalid_argument,
         "repairs need to see every chunk, so they cannot be made in parts");
  const StopScope stop(options.stop);
  std::optional<Survey> survey(std::in_place, options);
  survey_root(crew, locate_root, *survey);
  if (!options.fix || options.dry_run || survey->repairs.empty()) return report_of(*survey);
  std::vector<Repair> repairs = apply_repairs(*survey);
  survey_root(crew, locate_root, survey.emplace(options));
  ValidationReport report = report_of(*survey);
  report.repairs = std::move(repairs);
  return report;
}

}  // namespace

ValidationReport validate_with(Crew& crew, const std::string& path,
                               const ValidateOptions& options) {
  if (options.fix && !options.dry_run && has_own_scheme(path, options.context)) {
    const Location root = locate(path, Mode::read_write, options.context);
    ValidationReport report = validate_root(
        crew, [&] { return Location(root); }, options);
    root.store->flush();
    return report;
  }
  // A local zip file can be repaired only while it is open for writing.
  const std::shared_ptr<Store> writable =
      options.fix && !is_remote_url(path) ? locate(path, Mode::read_write, options.context).store
                                          : nullptr;
  ValidationReport report = validate_root(
      crew, [&] { return locate(path, Mode::read, options.context); }, options);
  if (writable && !options.dry_run && !report.repairs.empty()) writable->flush();
  return report;
}

ValidationReport validate(const std::string& path, const ValidateOptions& options) {
  LoneCrew crew(options.part);
  return validate_with(crew, path, options);
}

ValidationReport validate(std::shared_ptr<Store> store, const std::string& path,
                          const ValidateOptions& options) {
  LoneCrew crew(options.part);
  const Location root = locate(std::move(store), path);
  return validate_root(
      crew, [&] { return Location(root); }, options);
}

ValidationReport validate(const ArrayOrGroup& node, const ValidateOptions& options) {
  const NodePtr root = Access::of(node).node();
  if (options.fix && !options.dry_run) Access::of(node).require_writable(*root);
  LoneCrew crew(options.part);
  return validate_root(
      crew, [&] { return root->location(); }, with_context_for(node, options));
}

}  // namespace omnizarr
