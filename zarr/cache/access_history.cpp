#include "zarr/cache/access_history.hpp"

#include <cstdlib>

namespace omnizarr {
namespace {

using PatternKind = AccessPattern::Kind;

/// A regular step must occur twice among the latest 4 moves. A direction must hold for the
/// latest 8.
constexpr std::size_t moves_for_step = 4;
constexpr std::size_t moves_for_direction = 8;

std::size_t first_axis_of(const Dims& move) {
  const auto* moving =
      std::find_if(move.begin(), move.end(), [](std::int64_t n) { return n != 0; });
  return static_cast<std::size_t>(moving - move.begin());
}

std::size_t axes_of(const Dims& move) {
  return move.size() - static_cast<std::size_t>(std::count(move.begin(), move.end(), 0));
}

/// Whether `move` goes back along the one axis of `step`, and on along another.
bool is_carry(const Dims& move, const Dims& step) {
  if (axes_of(step) != 1 || axes_of(move) < 2) return false;
  const std::size_t axis = first_axis_of(step);
  return move[axis] != 0 && (move[axis] < 0) != (step[axis] < 0) && move[axis] % step[axis] == 0;
}

/// Whether a region is some, but not all, of at least two axes.
bool is_tile(const Region& region, const Dims& shape) {
  int partial_axes = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extent = extent_of(region, axis);
    partial_axes += extent > 1 && extent <= shape[axis] - region.step[axis] ? 1 : 0;
  }
  return partial_axes >= 2;
}

/// Whether a selection of `size` overlaps, adjoins or misses one that is `distance` away on `axis`.
PatternKind kind_of_move(std::int64_t distance, const Region& size, std::size_t axis) {
  const std::int64_t gap = std::abs(distance) - extent_of(size, axis);
  if (gap < 0) return PatternKind::sliding_window;
  return gap < size.step[axis] ? PatternKind::sequential : PatternKind::sparse;
}

}  // namespace

void AccessHistory::add(const Region& region) {
  if (std::find(region.count.begin(), region.count.end(), 0) != region.count.end()) return;
  if (rank_ != region.count.size()) *this = {};
  rank_ = region.count.size();
  if (size_ != 0) {
    const Region last = at(0);
    if (last.start == region.start && last.step == region.step && last.count == region.count)
      return;
    latest_ = (latest_ + 1) % capacity;
  }
  size_ = std::min(size_ + 1, capacity);
  numbers_.resize(3 * rank_ * size_);
  std::int64_t* next = numbers_.data() + 3 * rank_ * latest_;
  for (const Dims* dims : {&region.start, &region.step, &region.count})
    next = std::copy(dims->begin(), dims->end(), next);
}

const std::int64_t* AccessHistory::numbers_at(std::size_t age) const {
  return numbers_.data() + 3 * rank_ * ((latest_ + capacity - age) % capacity);
}

Region AccessHistory::at(std::size_t age) const {
  Region region;
  const std::int64_t* next = numbers_at(age);
  for (Dims* dims : {&region.start, &region.step, &region.count}) {
    for (std::size_t axis = 0; axis < rank_; ++axis) dims->push_back(*next++);
  }
  return region;
}

Dims AccessHistory::move_to(std::size_t age) const {
  Dims move;
  for (std::size_t axis = 0; axis < rank_; ++axis)
    move.push_back(numbers_at(age)[axis] - numbers_at(age + 1)[axis]);
  return move;
}

Motion AccessHistory::motion(const Dims& array_shape) const {
  if (size_ < 3 || rank_ != array_shape.size()) return {};
  const std::optional<Dims> step = regular_step();
  return step ? regular_motion(*step, array_shape) : irregular_motion();
}

std::optional<Dims> AccessHistory::regular_step() const {
  const Dims last = move_to(0);
  const Dims before = move_to(1);
  if (last == before) return axes_of(last) != 0 ? std::optional(last) : std::nullopt;
  if (!is_carry(last, before) && !is_carry(before, last)) return std::nullopt;
  const Dims& step = is_carry(last, before) ? before : last;
  for (std::size_t age = 2; age < std::min(moves_for_step, size_ - 1); ++age) {
    if (move_to(age) == step) return step;
  }
  return std::nullopt;
}

Motion AccessHistory::regular_motion(const Dims& step, const Dims& array_shape) const {
  const std::size_t axis = first_axis_of(step);
  Motion motion{.step = step, .latest = at(0)};
  const Region before = at(1);
  if (before.count[axis] > motion.latest.count[axis]) {
    motion.latest.count[axis] = before.count[axis];
    motion.latest.step[axis] = before.step[axis];
  }
  for (std::size_t age = 0; age + 1 < size_; ++age) {
    const Dims move = move_to(age);
    if (move == step) continue;
    if (is_carry(move, step)) motion.carry = Motion::Carry{numbers_at(age + 1)[axis], move};
    break;
  }
  motion.pattern = {kind_of_move(step[axis], motion.latest, axis), axis};
  if (motion.pattern.kind == PatternKind::sequential && is_tile(motion.latest, array_shape))
    motion.pattern.kind = PatternKind::block;
  return motion;
}

/// Selections of changing size may still follow one another, or at least move in one direction.
Motion AccessHistory::irregular_motion() const {
  const Motion random{.pattern = {PatternKind::random}};
  const std::size_t moves = std::min(moves_for_direction, size_ - 1);
  const Dims last = move_to(0);
  const std::size_t axis = first_axis_of(last);
  if (axes_of(last) != 1) return random;
  std::optional<PatternKind> kind;
  for (std::size_t age = 0; age < moves; ++age) {
    const Dims move = move_to(age);
    if (axes_of(move) != 1 || move[axis] == 0 || (move[axis] < 0) != (last[axis] < 0))
      return random;
    const PatternKind next = kind_of_move(move[axis], at(last[axis] < 0 ? age : age + 1), axis);
    kind = !kind || kind == next ? next : PatternKind::sparse;
  }
  if (kind == PatternKind::sparse && moves < moves_for_step) return {};
  Motion motion{.pattern = {*kind, axis}, .latest = at(0)};
  if (kind == PatternKind::sequential) {
    motion.step = Dims(rank_, 0);
    (*motion.step)[axis] = (last[axis] < 0 ? -1 : 1) * extent_of(motion.latest, axis);
  }
  return motion;
}

}  // namespace omnizarr
