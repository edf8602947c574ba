#include "zarr/ops/join/mosaic.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "codecs/chain_builder.hpp"
#include "zarr/engine/reader.hpp"
#include "zarr/ops/common/string_sizes.hpp"
#include "zarr/ops/common/survey.hpp"

namespace omnizarr {
namespace {

class MosaicNode final : public Node {
 public:
  MosaicNode(std::shared_ptr<const Mosaic> mosaic, const ArrayState& model)
      : Node(model.node->location(), model.node->format(), true),
        mosaic_(std::move(mosaic)),
        model_(model.node),
        keys_(model.metadata.keys) {}

  std::string document() const override { return model_->document(); }
  std::string attributes_text(QuirkLog& /*quirks*/) const override {
    return mosaic_->plan().attributes;
  }

  ArrayMetadata array_metadata(const CodecEnvironment& environment,
                               QuirkLog& /*quirks*/) const override {
    const Mosaic::Plan& plan = mosaic_->plan();
    // The chain only states the type and the fill value, since it never meets a chunk.
    const auto codecs = ChainBuilder::parse_v3(JsonCursor::parse("[]"), {plan.type, plan.fill},
                                               plan.layout.chunks, {environment.options, true});
    return {plan.shape, ChunkGrid::regular(plan.layout.chunks), keys_, codecs, plan.names};
  }
  std::shared_ptr<const ChunkSource> chunk_source(const ArrayMetadata& /*array*/) const override {
    return mosaic_;
  }

  std::vector<std::string> child_names(QuirkLog& /*quirks*/) const override { return {}; }
  NodePtr child(const std::string& /*path*/) const override { return nullptr; }

 private:
  const std::shared_ptr<const Mosaic> mosaic_;
  const NodePtr model_;
  const KeyEncoding keys_;
};

/// Visits each way to choose one run for every axis.
void for_each_choice_of_runs(const std::vector<Runs>& runs,
                             FunctionRef<void(const std::vector<AxisRun>&)> visit) {
  Dims counts;
  for (const Runs& of_axis : runs) counts.push_back(static_cast<std::int64_t>(of_axis.size()));
  std::vector<AxisRun> chosen(runs.size());
  for (std::int64_t number = 0, end = product(counts); number < end; ++number) {
    const Dims index = unravel(number, counts);
    for (std::size_t axis = 0; axis < runs.size(); ++axis)
      chosen[axis] = runs[axis][static_cast<std::size_t>(index[axis])];
    visit(chosen);
  }
}

/// Visits the boxes of the mosaic that get their elements from the box `stored` of the source.
void for_each_image(const MosaicPiece& piece, const Region& stored,
                    FunctionRef<void(const Region&)> visit) {
  Dims corner = piece.corner;
  std::vector<Runs> runs;
  for (const auto& [source_axis, taken] : piece.axes) {
    runs.push_back(taken);
    if (!source_axis) continue;
    const std::int64_t start = corner[*source_axis] = stored.start[*source_axis];
    runs.back() = coming_from(taken, start, start + stored.count[*source_axis]);
  }
  for (std::size_t axis = 0; axis < corner.size(); ++axis) {
    const std::int64_t offset = corner[axis] - stored.start[axis];
    if (offset < 0 || offset >= stored.count[axis]) return;
  }
  for_each_choice_of_runs(runs, [&](const std::vector<AxisRun>& chosen) {
    Region box = Region::whole(Dims(chosen.size(), 0));
    for (std::size_t axis = 0; axis < chosen.size(); ++axis) {
      box.start[axis] = chosen[axis].at;
      box.count[axis] = chosen[axis].count;
    }
    visit(box);
  });
}

}  // namespace

std::optional<ChunkForm> MosaicPiece::chunk_form() const {
  if (recoding || !array->form) return std::nullopt;
  const ChunkForm& stored = *array->form;
  ChunkForm form{stored.type, {}, stored.encoding};
  Dims order;
  for (const auto& [source_axis, runs] : axes) {
    const std::int64_t length = source_axis ? stored.shape[*source_axis] : 1;
    const auto lines_up = [&](const AxisRun& run) {
      return length == 1 || (run.step == 1 && (run.start - run.at) % length == 0);
    };
    if (std::ranges::none_of(runs, lines_up)) return std::nullopt;
    form.shape.push_back(length);
    if (source_axis) order.push_back(static_cast<std::int64_t>(*source_axis));
  }
  const Dims natural = identity_permutation(stored.shape.size());
  if (order == natural && axes.size() == natural.size()) return form;
  // An axis of length 1 comes or goes without changing the bytes, unless a codec records the shape.
  const auto ignores_shape = [](const CodecDescription& step) {
    return step.name == "numcodecs.shuffle" || is_portable(step, Format::v2) ||
           is_portable(step, Format::v3);
  };
  if (!std::is_sorted(order.begin(), order.end()) || stored.encoding.order != natural ||
      volume(form.shape) != volume(stored.shape) ||
      !std::ranges::all_of(stored.encoding.steps, ignores_shape)) {
    return std::nullopt;
  }
  form.encoding.order = identity_permutation(axes.size());
  return form;
}

TreeNode Mosaic::node_for(Plan plan, std::shared_ptr<SourcePool> pool, const TreeNode& model) {
  TreeNode node = model;
  node.node = std::make_shared<const MosaicNode>(
      std::make_shared<const Mosaic>(std::move(plan), std::move(pool)),
      *Access::of(*model.array).state());
  OpenOptions options = model.handle().options;
  options.mode = Mode::read;
  node.array = array_handle(node.node, options);
  return node;
}

bool Mosaic::is_recoded() const {
  return std::ranges::any_of(plan_.pieces,
                             [](const MosaicPiece& piece) { return piece.recoding != nullptr; });
}

std::pair<std::size_t, std::size_t> Mosaic::pieces_in(const Region& box) const {
  const std::vector<MosaicPiece>& pieces = plan_.pieces;
  if (!plan_.axis) return {0, pieces.size()};
  const std::size_t axis = *plan_.axis;
  const auto first = std::ranges::partition_point(pieces, [&](const MosaicPiece& piece) {
    return end_of(piece.axes[axis].runs) <= box.start[axis];
  });
  const auto stop = std::ranges::partition_point(pieces, [&](const MosaicPiece& piece) {
    return piece.axes[axis].runs.front().at < box.start[axis] + box.count[axis];
  });
  return {static_cast<std::size_t>(first - pieces.begin()),
          static_cast<std::size_t>(stop - pieces.begin())};
}

std::optional<Mosaic::SourceChunk> Mosaic::chunk_for(const Region& box) const {
  const auto [first, stop] = pieces_in(box);
  if (stop != first + 1 || !plan_.pieces[first].array->form) return std::nullopt;
  const MosaicPiece& piece = plan_.pieces[first];
  SourceChunk chunk{first, piece.corner};
  for (std::size_t axis = 0; axis < piece.axes.size(); ++axis) {
    const auto& [source_axis, taken] = piece.axes[axis];
    const Runs runs = going_to(taken, box.start[axis], box.start[axis] + box.count[axis]);
    if (runs.size() != 1 || runs[0].count != box.count[axis] || runs[0].step != 1)
      return std::nullopt;
    if (!source_axis) continue;
    const std::int64_t start = chunk.origin[*source_axis] = runs[0].start;
    const std::int64_t length = piece.array->form->shape[*source_axis];
    const std::int64_t held = std::min(length, piece.array->shape[*source_axis] - start);
    if (start % length != 0 || held != box.count[axis]) return std::nullopt;
  }
  return chunk;
}

void Mosaic::read(const Region& box, const Output& out, const Job& job) const {
  if (volume(box.count) == 0) return;
  const std::pair<std::size_t, std::size_t> touched = pieces_in(box);
  job.scheduler.parallel_for(touched.second - touched.first, [&](std::uint64_t number) {
    job.check_stop();
    const MosaicPiece& piece = plan_.pieces[touched.first + number];
    with_key(piece.array->shown, [&] { read_piece(piece, box, out, job); });
  });
}

void Mosaic::read_piece(const MosaicPiece& piece, const Region& box, const Output& out,
                        Job job) const {
  const Array handle = pool_->open(*piece.array);
  const auto source = Access::of(handle).state();
  job.has_latency = piece.array->concurrent_requests != 0;
  // The sink borrows a fill value, so it gets the copy that outlasts the open source.
  const StringSink sink = [&](const Block& strings, const View& place) {
    if (!is_fill(strings)) return (*out.string_sink)(strings, place);
    (*out.string_sink)({ConstView::repeated(piece.array->fill.element(), place.shape)}, place);
  };
  std::vector<Runs> runs(piece.axes.size());
  for (std::size_t axis = 0; axis < runs.size(); ++axis)
    runs[axis] =
        going_to(piece.axes[axis].runs, box.start[axis], box.start[axis] + box.count[axis]);

  for_each_choice_of_runs(runs, [&](const std::vector<AxisRun>& chosen) {
    Region region = Region::box(piece.corner, Dims(piece.corner.size(), 1));
    View view = View::repeated(out.view.data, region.count);
    for (std::size_t axis = 0; axis < chosen.size(); ++axis) {
      const AxisRun& run = chosen[axis];
      const bool is_reversed = run.step < 0;
      const std::int64_t stride = out.view.strides[axis];
      view.data += ((is_reversed ? run.end() - 1 : run.at) - box.start[axis]) * stride;
      if (!piece.axes[axis].source_axis) continue;
      const std::size_t source_axis = *piece.axes[axis].source_axis;
      region.start[source_axis] = is_reversed ? run.last() : run.start;
      region.step[source_axis] = std::abs(run.step);
      region.count[source_axis] = view.shape[source_axis] = run.count;
      view.strides[source_axis] = is_reversed ? -stride : stride;
    }
    const Output part{view, out.type, out.cast, out.string_sink != nullptr ? &sink : nullptr};
    if (piece.recoding) return read_recoded(piece, *source, region, part, job);
    read_region(source->metadata, *source->chunks, region, part, job);
  });
}

void Mosaic::read_recoded(const MosaicPiece& piece, const ArrayState& source, const Region& region,
                          const Output& out, const Job& job) const {
  const DataType& stored_type = source.metadata.type();
  const ChunkGrid grid = ChunkGrid::regular(piece.array->read_unit);
  const ChunkWalk walk(grid, source.metadata.shape, region);
  job.scheduler.parallel_for(walk.size(), [&](std::uint64_t position) {
    const ChunkPiece unit = walk[position];
    Region part = unit.region;
    const Dims origin = grid.origin_of(unit.index);
    for (std::size_t axis = 0; axis < origin.size(); ++axis) part.start[axis] += origin[axis];
    const Elements stored(stored_type, part.count);
    read_region(source.metadata, *source.chunks, part, {stored.view(), stored_type}, job);
    const Block from = stored.block();
    const View place = out.view.box(unit.offset, part.count);
    if (out.type == plan_.type && !out.type.is_variable_length())
      return piece.recoding->apply(from.view, place);
    const Elements recoded(plan_.type, part.count);
    piece.recoding->apply(from.view, recoded.view());
    deliver(recoded.block(), plan_.type, {place, out.type, out.cast, out.string_sink});
  });
}

void Mosaic::for_each_stored(const Job& job, StoredVisitor visit) const {
  for (const MosaicPiece& piece : plan_.pieces) {
    const SourceArray& array = *piece.array;
    const auto visit_images = [&](const Region& stored) {
      for_each_image(piece, stored, [&](const Region& box) { visit(box, array.listing_digest); });
    };
    const bool has_our_fill = !piece.recoding && array.fill.is_usable() && plan_.fill.is_usable() &&
                              array.fill.bytes() == plan_.fill.bytes();
    if (array.has_gaps && has_our_fill) {
      const Array handle = pool_->open(array);
      for_each_stored_box(*Access::of(handle).state(), job, visit_images);
    } else {
      visit_images(Region::whole(array.shape));
    }
  }
}

void Mosaic::list(Visitor visit, QuirkLog& quirks) const {
  const ChunkGrid grid = ChunkGrid::regular(plan_.layout.chunks);
  std::set<Shape> seen;
  for_each_stored({Scheduler(), quirks}, [&](const Region& box, std::uint64_t size) {
    const ChunkWalk walk(grid, plan_.shape, box);
    for (std::uint64_t position = 0; position < walk.size(); ++position) {
      const ChunkPiece chunk = walk[position];
      if (chunk.covers_chunk() || seen.insert(to_shape(chunk.index)).second)
        visit(chunk.index, size);
    }
  });
}

Dims Mosaic::read_unit() const {
  Dims unit(plan_.shape.size(), 1);
  for (std::size_t axis = 0; axis < unit.size(); ++axis) {
    bool is_out_of_step = false;
    for (const MosaicPiece& piece : plan_.pieces) {
      const auto& [source_axis, runs] = piece.axes[axis];
      const std::int64_t length = source_axis ? piece.array->read_unit[*source_axis] : 1;
      for (const AxisRun& run : runs) {
        const std::int64_t taken = std::min(divide_up(length, std::abs(run.step)), run.count);
        unit[axis] = std::max(unit[axis], taken);
        is_out_of_step |= taken > 1 && (run.step != 1 || (run.start - run.at) % length != 0);
      }
    }
    // The planners assume a grid that starts at the origin. With a length that divides no tile,
    // they expect the rereading at the edges of tiles that a shifted grid causes.
    if (is_out_of_step && unit[axis] < plan_.shape[axis]) ++unit[axis];
  }
  return unit;
}

double Mosaic::scratch_bytes() const {
  double most = 0;
  for (const MosaicPiece& piece : plan_.pieces) {
    const SourceArray& array = *piece.array;
    const std::size_t held = piece.recoding ? array.coding.type().size() + plan_.type.size() : 0;
    most = std::max(most, array.scratch_bytes +
                              volume(array.read_unit, array.shape) * static_cast<double>(held));
  }
  return most;
}

unsigned Mosaic::concurrent_requests() const {
  unsigned most = 0;
  for (const MosaicPiece& piece : plan_.pieces)
    most = std::max(most, piece.array->concurrent_requests);
  return most;
}

}  // namespace omnizarr
