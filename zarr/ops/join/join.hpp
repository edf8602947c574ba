// Joining data sets along a dimension, and taking a part of one. Nothing is written here: the
// result is a tree in which each array that changes is a Mosaic.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "zarr/ops/join/mosaic.hpp"
#include "zarr/ops/join/reconcile.hpp"

namespace omnizarr {

/// Whether the options leave out any array or element of the source.
bool takes_subset(const ConvertOptions& options);

/// The attributes of a node that some source gives other values than the first.
struct DifferingAttributes {
  std::set<std::string> names{};
  /// The first such node.
  std::string shown{};
};

/// One array of the first data set, with what the others add to it.
struct JoinedArray {
  const Variable* model;
  /// Those of the result. The joined dimension is among them even if the selection drops it.
  std::vector<std::string> dimensions;
  /// Nothing if the array lacks the joined dimension. It then has only one part.
  std::optional<std::size_t> axis;
  /// One for each source.
  SourceArrays parts;
  Coding coding;
  /// Where each part starts along `axis`, if they are laid end to end, and where the last ends.
  std::vector<std::int64_t> starts{0};
  std::vector<Quirk> quirks{};
};

class Join {
 public:
  struct Request {
    Tree first;
    /// The paths or URLs of the other sources.
    std::vector<std::string> others{};
    /// "" for a subset of `first` alone.
    std::string dimension{};
    /// `first` is the destination. Its codings stay, and the subset is taken of the others alone.
    bool appends = false;
    /// The constructor shows it each source as that is stored, but not a destination.
    std::function<void(const Tree&)> inspect{};
  };

  /// Opens one source after another, and throws unless they fit together. `options` and `warnings`
  /// must outlive the object.
  Join(Request request, const ConvertOptions& options, std::vector<ConvertWarning>& warnings);
  Join(const Join&) = delete;
  Join& operator=(const Join&) = delete;

  /// The joined hierarchy. It stays valid after this object is gone.
  Tree result();
  /// Changes with the sources, their order, and what is taken of them.
  std::uint64_t digest() const { return digest_; }

  const DataSet& first() const { return first_; }
  const std::map<std::string, JoinedArray>& arrays() const { return arrays_; }
  /// What the selection takes along the joined axis, of all parts but a destination.
  Runs selected(const JoinedArray& array) const;
  /// The array that has the given positions along its joined axis.
  Array view(const JoinedArray& array, const Runs& positions) const;
  /// Warns if the order of the coordinate `array` breaks where a source begins.
  void check_order(const JoinedArray& array, const Runs& positions);

 private:
  void take_in(DataSet& source, bool is_first_source);
  void add_first();
  void add_other(std::size_t number);
  std::shared_ptr<const SourceArray> describe(std::size_t number, const Variable& variable,
                                              const DataSet& source);
  void add_part(JoinedArray& array, std::size_t number, const Variable& variable,
                const DataSet& source);
  void require_agreement(const JoinedArray& array, std::shared_ptr<const SourceArray> other) const;
  void require_equal_lengths(std::size_t number) const;
  void choose_codings();
  void choose_time_codings(const std::vector<JoinedArray*>& family);
  /// For a source other than the first, whose sidecars are not copied.
  void warn_of_omissions(const DataSet& source);
  void warn_of_attributes();

  /// What the selection says of a dimension of an array in a source, or null.
  const Index* index_for(const std::string& dimension, std::size_t source) const;
  std::vector<std::string> dimensions_left(const SourceArray& part) const;
  MosaicPiece piece_for(const JoinedArray& array, std::shared_ptr<const SourceArray> part) const;
  Mosaic::Plan plan_for(const JoinedArray& array, const Runs& positions) const;
  void label(const JoinedArray& array, Mosaic::Plan& plan);

  const ConvertOptions& options_;
  std::vector<ConvertWarning>& warnings_;
  const std::string dimension_;
  const bool appends_;
  const std::function<void(const Tree&)> inspect_;
  const std::shared_ptr<SourcePool> pool_;
  DataSet first_;
  std::map<std::string, JoinedArray> arrays_;
  std::map<std::string, DifferingAttributes> differing_;
  std::uint64_t digest_ = 0;
  bool has_left_out_files_ = false;
};

}  // namespace omnizarr
