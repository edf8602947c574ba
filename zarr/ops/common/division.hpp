// Cutting an array into the tasks of a crew. The cuts depend on the array and the number of
// processes alone, never on a process's memory or threads, so all come to the same ones.
#pragma once

#include <functional>

#include "zarr/ops/common/survey.hpp"

namespace omnizarr {

/// Visits boxes of at least one element, which may overlap.
using BoxSource = std::function<void(BoxVisitor)>;

/// Some or all of an array.
struct Portion {
  /// It lies within this.
  Region box;
  /// `box` is cut into cells of this shape, from its start on. No tile reaches across two.
  Dims cell;
  /// Where there is something to do. Null if that is all of `box`, which then is one cell.
  BoxSource stored{};
  /// How many elements that is.
  double elements = 0;

  static Portion dense(const Region& box) { return {box, box.count, nullptr, volume(box.count)}; }
  /// The same with all of each cell in which there is something to do.
  Portion with_whole_cells() const;
};

/// What the division of an array goes by.
struct Terrain {
  Dims shape;
  /// A cell is a multiple of this, or spans its axis.
  Dims grain;
  /// The least that is decoded at once.
  Dims read;
  /// Null if all of the array is to be done.
  BoxSource stored{};
  /// How many elements are to be done.
  double elements = 0;
  double element_size = 1;

  double weight() const { return elements * element_size; }
};

class Division {
 public:
  /// `total_weight` is that of all the arrays that the `processes` share.
  Division(Terrain terrain, double total_weight, unsigned processes);

  bool is_sparse() const { return terrain_.stored != nullptr; }
  const Dims& cell() const { return cell_; }
  /// How often the cuts make a chunk be read, on average.
  double reads_per_chunk() const;
  /// All of the array as one portion, with the cells of the others.
  Portion whole() const;
  /// Visits the portions in order, with their weights. One is valid only during its visit.
  void for_each_portion(FunctionRef<void(const Portion&, double weight)> visit) const;

 private:
  void for_each_sparse_portion(FunctionRef<void(const Portion&, double)> visit) const;

  Terrain terrain_;
  Dims cell_;
  /// A portion of no more elements than this is small enough to balance the load.
  double small_enough_ = 0;
};

}  // namespace omnizarr
