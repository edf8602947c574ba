// Where a conversion's output goes, chunks first and metadata last.
#pragma once

#include "core/local_paths.hpp"
#include "zarr/ops/convert/design.hpp"
#include "zarr/store/links.hpp"

namespace omnizarr {

/// The metadata of the output.
struct OutputDocuments {
  bool is_array = false;
  /// The root's own, as NewNode::publish takes them.
  std::string document;
  std::string attributes;
  /// All others, by their keys below the root.
  std::vector<std::pair<std::string, std::string>> others{};

  /// `designs` has one for each node of the tree.
  static OutputDocuments of(const Tree& tree, const std::vector<NodeDesign>& designs,
                            Format format);
};

/// Puts the documents of a node.
void put_metadata(const Location& location, Format format, bool is_array, const NodeDesign& design,
                  bool durable);

/// That of the hierarchy which a node at `path` would join, if any.
std::optional<Format> format_of_parent(const std::string& path, const Context& context);

class Destination {
 public:
  /// What there is of an earlier conversion.
  struct Remains {
    bool has_output = false;
    bool has_record = false;
    /// It was being published, and this run goes on with that.
    bool may_be_published = false;
  };

  /// Changes nothing. `options` must outlive the result.
  static std::unique_ptr<Destination> at(const std::string& path, Format format,
                                         const ConvertOptions& options, bool will_publish);
  virtual ~Destination() = default;

  /// Where the chunks go. Its `shown` is that of the destination.
  const Location& output() const { return output_; }
  /// Where the records go.
  const Location& work() const { return work_; }
  /// Whether it is built out of sight, in a folder that lock() keeps other conversions from.
  bool is_local() const { return local_folder(work_).has_value(); }
  /// Whether publish() will erase a node on S3.
  virtual bool replaces_objects() const { return false; }

  /// Throws now what publish() would throw later. It changes nothing.
  virtual void require_room(const Remains& remains) const = 0;
  /// Throws Errc::conflict if another process has a lock, unless both are shared.
  virtual void lock(bool shared) = 0;
  /// Removes all that an earlier conversion, or an overwritten node, left in output().
  virtual void clear() = 0;
  /// Removes what a killed run may have left among the chunks.
  virtual void tidy() = 0;
  virtual void publish(const OutputDocuments& documents) = 0;
  /// The last step, once the records are erased.
  virtual void remove_work() = 0;

 protected:
  Destination(Location output, Location work)
      : output_(std::move(output)), work_(std::move(work)) {}

 private:
  Location output_;
  Location work_;
};

std::unique_ptr<Destination> staged_destination(const std::string& path, const std::string& root,
                                                Format format, const ConvertOptions& options,
                                                bool will_publish);
std::unique_ptr<Destination> direct_destination(const Location& location, Format format,
                                                const ConvertOptions& options);

/// The context's scheduler, as wide as suits the store.
Scheduler scheduler_for(const Store& store, const Context& context);

}  // namespace omnizarr
