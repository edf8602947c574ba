#include "zarr/ops/join/append_tail.hpp"

#include <algorithm>

#include "core/os/temporary_file.hpp"
#include "zarr/engine/overhang.hpp"
#include "zarr/metadata/zarr_node.hpp"
#include "zarr/ops/convert/transfer.hpp"
#include "zarr/ops/diff/values.hpp"
#include "zarr/ops/join/scanning.hpp"
#include "zarr/store/change_notice.hpp"

namespace omnizarr {
namespace {

Array grown_by(const Array& array, const Growth& growth) {
  const auto state = Access::of(array).state();
  const Node& node = *state->node;
  if (!state->metadata.grid.is_regular()) {
    throw Error(Errc::unsupported,
                "an append needs a regular chunk grid; convert the destination first",
                node.location().shown);
  }
  Dims shape = state->metadata.shape;
  shape[growth.axis] = growth.after;
  return array_handle(make_zarr_node(node.location(), node.format(), true,
                                     document_with_shape(node.document(), state->metadata, shape)),
                      Access::of(array).options, ArrayOrigin::staged);
}

std::int64_t stored_length(const Array& array, std::size_t axis) {
  return Access::of(array).state()->metadata.grid.largest_chunk()[axis];
}

Runs tail_positions(std::int64_t start, std::int64_t before, const Runs& added) {
  Runs runs = consecutive(start, before, start);
  for (const AxisRun& run : moved_by(added, before, 0)) runs.push_back(run);
  return runs;
}

}  // namespace

AppendTail::AppendTail(const Join& join, const JoinedArray& array, const Runs& added,
                       const ConvertOptions& options, bool takes_files)
    : options_(options),
      takes_files_(takes_files),
      growth_{array.model->node.path, array.axis.value(), array.starts[1],
              array.starts[1] + end_of(added)},
      output_(grown_by(*array.model->node.array, growth_)),
      start_(growth_.before - growth_.before % stored_length(output_, growth_.axis)),
      values_(join.view(array, tail_positions(start_, growth_.before, added))),
      survey_(survey_with_sizes(values_, options.stop, options.memory_bytes)) {
  const auto values = Access::of(values_).state();
  const auto may_refuse = [](const MosaicPiece& piece) {
    return piece.recoding && !piece.recoding->only_unpacks();
  };
  if (std::ranges::any_of(Mosaic::of(*values)->plan().pieces, may_refuse))
    read_through(join.view(array, added), options);
  Dims shape = values->metadata.shape;
  shape[growth_.axis] = values->metadata.shape[growth_.axis] - start_;
  terrain_ = {.shape = shape,
              .grain = OutputGrid::of(Access::of(output_).state()->metadata).stored,
              .read = read_cost(*values, survey_.footprint).unit,
              .elements = volume(shape),
              .element_size = survey_.element_bytes};
  Access::of(values_).quirks.merge(array.quirks);
}

ConvertedArray AppendTail::plan(double total_weight, unsigned processes) {
  const auto output = Access::of(output_).state();
  division_.emplace(terrain_, total_weight, processes);
  plan_ = plan_transfer(*Access::of(values_).state(), survey_, *output, false, *division_, options_,
                        takes_files_);
  return report_of_plan(plan_, *division_, growth_.path, output->node->document() + "\n");
}

double AppendTail::progress_bytes() const {
  return weight() * ((plan_.spill ? 2 : 1) + (options_.verify ? 1 : 0));
}

Portion AppendTail::placed(const Portion& portion, std::int64_t low, std::int64_t high) const {
  const std::size_t axis = growth_.axis;
  Region box = portion.box;
  const std::int64_t first = start_ + box.start[axis];
  box.start[axis] = std::max(first, low);
  box.count[axis] =
      std::max<std::int64_t>(std::min(first + box.count[axis], high) - box.start[axis], 0);
  return Portion::dense(box);
}

void AppendTail::store(Crew& crew, bool resumes, FunctionRef<void()> check, Progress& progress,
                       ConvertedArray& result) const {
  const auto output = Access::of(output_).state();
  const Location& location = output->node->location();
  const ChangingFolder folder(location);
  const Change change(folder);
  const NodeDesign design{""};
  const std::int64_t fresh =
      start_ == growth_.before ? start_ : start_ + stored_length(output_, growth_.axis);
  const auto store_between = [&](const Portion& portion, std::int64_t low, std::int64_t high) {
    // The chunks that have old elements exist whether or not they are done.
    const bool has_old = low < growth_.before;
    const Portion part = placed(portion, low, high);
    if (part.elements == 0) return;
    ConvertOptions options = options_;
    options.resume = resumes && !has_old;
    check();
    run_transfer({values_, output->metadata, plan_, design, location, temporary_folder(), false,
                  takes_files_, has_old},
                 part, options, progress, result);
    if (options.verify) {
      verify_portion({values_, options.stop, survey_}, output_, part, options, progress,
                     part.elements * terrain_.element_size);
    }
  };
  division_->for_each_portion([&](const Portion& portion, double portion_weight) {
    if (!crew.claim(portion_weight)) return;
    with_key(location.shown, [&] {
      store_between(portion, fresh, growth_.after);
      store_between(portion, start_, fresh);
    });
  });
}

void AppendTail::verify(Progress& progress) const {
  const Portion all_of_it = placed(division_->whole(), start_, growth_.after);
  if (all_of_it.elements == 0) return;
  verify_portion({values_, options_.stop, survey_}, output_, all_of_it, options_, progress,
                 weight());
}

void AppendTail::collect_quirks(std::vector<Quirk>& quirks) const {
  for (Quirk& quirk : Access::of(values_).quirks.entries()) add_quirk(std::move(quirk), quirks);
}

void erase_beyond(const Array& array, const Growth& growth) {
  Dims kept = Access::of(array).state()->metadata.shape;
  if (growth.axis >= kept.size()) return;
  const std::int64_t length = stored_length(array, growth.axis);
  kept[growth.axis] = divide_up(kept[growth.axis], length) * length;
  if (kept[growth.axis] >= growth.after) return;
  const Array grown = grown_by(array, growth);
  const auto larger = Access::of(grown).state();
  const auto stored = Access::of(array).state();
  clear_overhang(larger->metadata, *stored->keyed, kept, kept, larger->metadata.shape,
                 Access::of(array).write_job(*stored, {}));
}

}  // namespace omnizarr
