// convert_append. zarr/ops/join/append_journal.hpp describes how it keeps the destination whole.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/local_paths.hpp"
#include "core/stop.hpp"
#include "omnizarr/omnizarr.hpp"
#include "zarr/hierarchy/copy_refresh.hpp"
#include "zarr/open/open_node.hpp"
#include "zarr/ops/common/digest.hpp"
#include "zarr/ops/convert/crew_results.hpp"
#include "zarr/ops/convert/source_guard.hpp"
#include "zarr/ops/join/append_overlap.hpp"
#include "zarr/ops/join/append_tail.hpp"
#include "zarr/ops/with_crew.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {
namespace {

NodePtr open_for_append(const std::string& path, const OpenOptions& options) {
  OpenOptions reading = options;
  reading.mode = Mode::read;
  NodePtr root;
  try {
    root = open_node(path, reading);
  } catch (const Error& error) {
    if (error.code() != Errc::not_found) throw;
    throw Error(error.code(), error.cause() + "; an append needs a destination that exists",
                error.key());
  }
  if (!is_zarr(root->format()) || (local_root(path) && !local_folder(root->location()))) {
    throw Error(Errc::unsupported,
                "only Zarr in a folder or a bucket can be appended to; concatenate this and the "
                "sources into a new destination",
                root->location().shown);
  }
  return options.mode == Mode::read ? root : open_node(path, options);
}

/// Whether a shape that is asked for, by position or by name, is the one that `variable` has.
bool has_lengths(const Variable& variable, const Shape& stored, const Shape& by_position,
                 const std::map<std::string, std::uint64_t>& by_name) {
  if (by_position.size() == variable.dimensions.size() && !by_position.empty())
    return stored == by_position;
  for (std::size_t axis = 0; axis < variable.dimensions.size(); ++axis) {
    const auto asked = by_name.find(variable.dimensions[axis]);
    if (asked == by_name.end()) continue;
    if (stored.empty() || (asked->second != 0 && asked->second != stored[axis])) return false;
  }
  return true;
}

void require_kept_layout(const Join& join, const ConvertOptions& options) {
  const auto refuse = [](std::string_view what, const TreeNode& node) {
    throw Error(Errc::invalid_argument,
                fmt::format("an append keeps the destination's {}; leave out that option", what),
                node.node->location().shown);
  };
  const TreeNode& root = join.first().tree().front();
  if (options.format && options.format != root.node->format()) refuse("format", root);
  require_consolidatable(*root.node, options);
  if (!options.codecs.empty()) refuse("codecs", root);
  if (options.separator) refuse("separator", root);
  if (options.data_type) refuse("data types", root);
  for (const auto& [path, array] : join.arrays()) {
    const Variable& variable = *array.model;
    if (!array.axis || variable.is_index()) continue;
    const auto state = Access::of(*variable.node.array).state();
    const ArrayMetadata& metadata = state->metadata;
    const Shape shards =
        metadata.codecs->sharding() != nullptr ? to_shape(metadata.grid.largest_chunk()) : Shape();
    if (!has_lengths(variable, to_shape(metadata.read_chunk_shape()), options.chunks,
                     options.chunks_by_name)) {
      refuse("chunks", variable.node);
    }
    if (!has_lengths(variable, shards, options.shards.value_or(Shape()), options.shards_by_name) ||
        (options.shards == Shape() && !shards.empty())) {
      refuse("shards", variable.node);
    }
  }
}

/// NCZarr repeats the lengths in its groups, and netCDF-C opens no store in which the two disagree.
void require_no_nczarr_dimensions(const Variable& variable) {
  const Node& node = *variable.node.node;
  if (node.format() != Format::v2) return;
  const ObjectText document(node.document());
  for (const std::string_view name : {"_nczarr_array", "_NCZARR_ARRAY"}) {
    if (!variable.labels.attributes.get(name) && !document.get(name)) continue;
    throw Error(Errc::unsupported,
                "it is in NCZarr's form, which netCDF could not open after an append; concatenate "
                "the data set and the sources into a new destination, which can be appended to",
                node.location().shown);
  }
}

/// Each process of the crew comes to the same plan. The leader keeps the journal and the lease.
class DataSetAppend {
 public:
  DataSetAppend(Crew& crew, const std::string& destination, const ConvertOptions& options)
      : crew_(crew),
        options_(options),
        destination_(destination),
        opening_{.mode = options.dry_run ? Mode::read : Mode::read_write,
                 .durable = options.durable,
                 .consolidated = false,
                 .context = options.context},
        root_(open_for_append(destination, opening_)),
        journal_(*root_, options.durable) {}

  void recover() {
    if (!journal_.read().value_or(AppendRecord()).is_committing) return;
    if (options_.dry_run)
      refuse(Errc::conflict, "an earlier append was cut off, and only a real run completes it");
    const Lease lease(root_->location(), lease_options());
    if (journal_.recover())
      report_.warnings.push_back({"", "completed an append that was cut off"});
  }

  /// Returns a fingerprint of the plan.
  std::string plan(const std::vector<std::string>& sources, const std::string& dimension) {
    const auto inspect = [this](const Tree& tree) {
      require_apart(tree, root_->location(), options_);
    };
    Tree stored = open_tree(find_again(*root_), opening_);
    for (const TreeNode& node : stored) require_known_members(node);
    Join& join = join_.emplace(Join::Request{std::move(stored), sources, dimension, true, inspect},
                               options_, report_.warnings);
    require_kept_layout(join, options_);
    std::int64_t skipped = 0;
    for (const auto& [path, overlap] : find_overlaps(join, dimension, options_)) {
      skipped = std::max(skipped, overlap);
      add_tail(join.arrays().at(path), overlap);
    }
    if (skipped != 0) {
      report_.warnings.push_back(
          {"",
           fmt::format("skipped {} of the positions along {}, which the destination has already",
                       tails_.empty() ? "all" : std::to_string(skipped), quote_json(dimension))});
    }
    double weight = 0;
    for (const AppendTail& tail : tails_) weight += tail.weight();
    // The release decides how parts divide the work.
    std::string text =
        fmt::format("{} {} {}\n", join.digest(), static_cast<int>(options_.cast), version());
    for (AppendTail& tail : tails_) {
      text += report_.arrays.emplace_back(tail.plan(weight, crew_.size())).metadata;
      record_.growths.push_back(tail.growth());
      text += fmt::format("{} {}\n", tail.growth().path, tail.growth().before);
    }
    record_.parts = options_.part ? options_.part->count : 0;
    return record_.fingerprint = fmt::format("{:x}", digest_of(text));
  }

  ConvertReport run() {
    if (!options_.dry_run && !tails_.empty()) {
      options_.finish_parts ? crew_.lead([&] { finish_parts(); }) : store();
    }
    if (options_.consolidate && !options_.dry_run && !options_.part)
      crew_.lead([&] { group_handle(root_, opening_).consolidate(); });
    for (const AppendTail& tail : tails_) tail.collect_quirks(report_.quirks);
    return std::move(report_);
  }

 private:
  [[noreturn]] void refuse(Errc code, std::string cause) const {
    throw Error(code, std::move(cause), root_->location().shown);
  }

  LeaseOptions lease_options() const {
    return {.durable = options_.durable, .stop = options_.stop};
  }

  void add_tail(const JoinedArray& array, std::int64_t overlap) {
    const Runs selected = join_->selected(array);
    const Runs added = moved_by(going_to(selected, overlap, end_of(selected)), -overlap, 0);
    if (added.empty()) return;
    const Node& node = *array.model->node.node;
    if (node.format() != root_->format()) {
      throw Error(Errc::unsupported, "it has another format than the group that it is in",
                  node.location().shown);
    }
    require_no_nczarr_dimensions(*array.model);
    const std::int64_t before = array.starts[1];
    Runs seam = consecutive(std::max<std::int64_t>(before - 2, 0), before);
    for (const AxisRun& run : moved_by(added, end_of(seam), 0)) seam.push_back(run);
    join_->check_order(array, seam);
    tails_.emplace_back(*join_, array, added, options_, local_root(destination_).has_value());
  }

  /// Takes the lease, and checks that the plan still holds. Returns the journal that is there.
  std::optional<AppendRecord> take_over() {
    lease_.emplace(root_->location(), lease_options());
    require_unchanged();
    std::optional<AppendRecord> found = journal_.read();
    if (found && found->is_committing)
      refuse(Errc::conflict, "another append has been cut off meanwhile; run this one again");
    return found;
  }

  void require_unchanged() const {
    for (const Growth& growth : record_.growths) {
      const Node& known = *join_->arrays().at(growth.path).model->node.node;
      require_refreshable({known.location(), known.format(), Changed::node});
      if (find_again(known)->document() == known.document()) continue;
      throw Error(Errc::conflict, "another program has changed it meanwhile; run the append again",
                  known.location().shown);
    }
  }

  void require_own_journal() const {
    const std::optional<AppendRecord> found = journal_.read();
    if (!found || found->fingerprint != record_.fingerprint || found->is_committing)
      refuse(Errc::conflict, "another append has taken it over or finished it meanwhile");
  }

  void begin() {
    const std::optional<AppendRecord> found = take_over();
    const bool is_same = found && found->fingerprint == record_.fingerprint;
    if (is_same && (options_.part ? found->parts == record_.parts : options_.resume)) {
      record_.parts = found->parts;
      if (options_.part && !options_.resume) journal_.unmark(options_.part->number);
    } else {
      if (found && found->parts != 0 && !options_.overwrite) {
        refuse(Errc::already_exists,
               fmt::format("an append in {} parts is under way; finish it, or ask to overwrite it",
                           found->parts));
      }
      if (found) discard(*found);
      erase_chunks(record_);
      journal_.write(record_);
    }
    if (options_.part) lease_.reset();
  }

  void erase_chunks(const AppendRecord& record) const {
    for (const Growth& growth : record.growths) {
      const auto array = join_->arrays().find(growth.path);
      if (array != join_->arrays().end()) erase_beyond(*array->second.model->node.array, growth);
    }
  }

  void discard(const AppendRecord& record) const {
    journal_.erase(record);
    erase_chunks(record);
  }

  /// The lease is renewed whenever there is progress.
  ProgressListener listener() {
    return crew_.pool([this](std::uint64_t done, std::uint64_t total) {
      if (lease_) lease_->keep();
      if (options_.progress) options_.progress(done, total);
    });
  }

  void store() {
    crew_.lead([&] { begin(); });
    double bytes = 0;
    for (const AppendTail& tail : tails_) bytes += tail.progress_bytes();
    Progress progress(listener(), bytes);
    std::vector<std::string> results;
    try {
      results = crew_.gather([&] {
        for (std::size_t number = 0; number < tails_.size(); ++number) {
          tails_[number].store(
              crew_, options_.resume, [&] { require_own_journal(); }, progress,
              report_.arrays[number]);
        }
        return crew_.leads() ? "" : results_packet(report_, {});
      });
    } catch (const Error& error) {
      const Errc code = error.code();
      const bool may_resume = code == Errc::cancelled || code == Errc::io || code == Errc::conflict;
      if (lease_ && !may_resume && record_.parts == 0) give_up();
      throw;
    }
    crew_.lead([&] {
      for (const std::string& packet : std::span(results).subspan(1)) add_results(packet, report_);
      progress.finish();
      if (!options_.part) return commit();
      require_own_journal();
      journal_.mark(record_, options_.part->number, options_.verify);
    });
  }

  void give_up() {
    try {
      lease_->confirm();
      discard(record_);
    } catch (const Error&) {
      // What is left lies beyond the shapes, and the next append erases it.
    }
  }

  void finish_parts() {
    const std::optional<AppendRecord> found = take_over();
    if (!found || found->parts == 0)
      refuse(Errc::not_found, "no part of an append has been begun there");
    if (found->fingerprint != record_.fingerprint)
      refuse(Errc::invalid_argument, "the parts so far had other sources or options");
    record_.parts = found->parts;
    std::vector<std::uint32_t> missing;
    bool are_verified = true;
    for (std::uint32_t part = 1; part <= record_.parts; ++part) {
      const std::optional<bool> is_verified = journal_.read_mark(record_, part);
      if (!is_verified) missing.push_back(part);
      are_verified &= is_verified.value_or(false);
    }
    if (!missing.empty()) {
      refuse(Errc::not_found,
             fmt::format("{} of the {} parts {} not done: {}", missing.size(), record_.parts,
                         missing.size() == 1 ? "is" : "are", fmt::join(missing, ",")));
    }
    if (options_.verify && !are_verified) {
      double bytes = 0;
      for (const AppendTail& tail : tails_) bytes += tail.weight();
      Progress progress(listener(), bytes);
      for (const AppendTail& tail : tails_) tail.verify(progress);
    }
    commit();
  }

  void commit() {
    lease_->confirm();
    require_unchanged();
    journal_.commit(record_);
    lease_.reset();
    root_->location().store->flush();
  }

  Crew& crew_;
  const ConvertOptions& options_;
  const std::string destination_;
  const OpenOptions opening_;
  const NodePtr root_;
  const AppendJournal journal_;
  ConvertReport report_;
  std::optional<Join> join_;
  std::vector<AppendTail> tails_;
  AppendRecord record_;
  std::optional<Lease> lease_;
};

}  // namespace

ConvertReport append_with(Crew& crew, const std::vector<std::string>& sources,
                          const std::string& destination, const std::string& dimension,
                          const ConvertOptions& options) {
  require_joinable_request(sources, dimension, options);
  const StopScope stop(options.stop);
  std::optional<DataSetAppend> append;
  crew.gather([&] {
    append.emplace(crew, destination, options);
    if (crew.leads()) append->recover();
    return std::string();
  });
  crew.agree([&] { return append->plan(sources, dimension); },
             "do not see the same sources and destination, or were given other options");
  return append->run();
}

ConvertReport convert_append(const std::vector<std::string>& sources,
                             const std::string& destination, const std::string& dimension,
                             const ConvertOptions& options) {
  LoneCrew crew(options.part);
  return append_with(crew, sources, destination, dimension, options);
}

}  // namespace omnizarr
