#include "zarr/foreign/netcdf3/slabs.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <span>
#include <utility>
#include <vector>

#include "core/blob.hpp"
#include "core/chunk_grid.hpp"
#include "core/error.hpp"
#include "core/stop.hpp"

namespace omnizarr::netcdf3 {
namespace {

void require_stored(const OpenFile& file, std::uint64_t end) {
  if (end <= file.content->size()) return;
  fail(Errc::corrupt_data, "the file is cut short: it has {} bytes, and the values end at byte {}",
       file.content->size(), end);
}

/// A stretch of a variable's values in C order, gathered from the records, and padded with zeros to
/// the size of a whole slab.
class SlabBlob final : public Blob {
 public:
  SlabBlob(std::shared_ptr<const OpenFile> file, const Variable& variable, std::uint64_t start,
           std::uint64_t stored_size, std::uint64_t padded_size)
      : file_(std::move(file)),
        variable_(variable),
        stride_(variable.has_records ? file_->header.record_size : variable.size),
        start_(start),
        stored_size_(stored_size),
        padded_size_(padded_size) {}

  std::uint64_t size() const override { return padded_size_; }
  std::string version() const override { return file_->content->version(); }

  void read_into(std::uint64_t offset, std::span<std::byte> out) const override {
    require_range(offset, out.size(), padded_size_);
    const std::uint64_t stored =
        std::min<std::uint64_t>(out.size(), stored_size_ - std::min(offset, stored_size_));
    if (stored != 0) gather(start_ + offset, out.first(stored));
    std::ranges::fill(out.subspan(stored), std::byte{0});
  }

 private:
  /// The offset in the file of a byte of the values.
  std::uint64_t offset_of(std::uint64_t position) const {
    return variable_.offset + position / variable_.size * stride_ + position % variable_.size;
  }

  /// Reading across the other variables costs less than a further call, unless they are large.
  std::uint64_t records_per_read() const {
    constexpr std::uint64_t largest_read = std::uint64_t{1} << 20;
    const std::uint64_t largest_gap = file_->concurrent_requests != 0 ? 64 << 10 : 4 << 10;
    if (stride_ - variable_.size > largest_gap) return 1;
    return std::max<std::uint64_t>(largest_read / stride_, 1);
  }

  /// Values that one read of the file covers, and where they are to go.
  struct Run {
    std::uint64_t position;
    std::span<std::byte> out;
  };

  /// The bytes of the file from the run's first value to its last.
  std::uint64_t span_of(const Run& run) const {
    return offset_of(run.position + run.out.size() - 1) + 1 - offset_of(run.position);
  }

  void gather(std::uint64_t position, std::span<std::byte> out) const {
    constexpr std::uint64_t most_bytes_at_once = std::uint64_t{4} << 20;
    require_stored(*file_, offset_of(position + out.size() - 1) + 1);
    if (stride_ == variable_.size) return file_->content->read_into(offset_of(position), out);
    const std::uint64_t step = records_per_read() * variable_.size;
    for (std::vector<Run> runs; !out.empty(); runs.clear()) {
      std::uint64_t bytes = 0;
      do {
        const auto length = std::min<std::uint64_t>(step - position % variable_.size, out.size());
        bytes += span_of(runs.emplace_back(Run{position, out.first(length)}));
        position += length;
        out = out.subspan(length);
      } while (!out.empty() && runs.size() < file_->requests_per_slab &&
               bytes < most_bytes_at_once);
      runs.size() == 1 ? read_run(runs[0]) : request_runs(runs);
    }
  }

  void read_run(const Run& run) const {
    if (span_of(run) == run.out.size())
      return file_->content->read_into(offset_of(run.position), run.out);
    pick_values(file_->content->read(offset_of(run.position), span_of(run)), run);
  }

  /// Has the requests for all the runs in flight together, if the store can start them.
  void request_runs(const std::vector<Run>& runs) const {
    std::vector<std::future<Bytes>> answers(runs.size());
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const auto answer = std::make_shared<std::promise<Bytes>>();
      answers[i] = answer->get_future();
      const auto done = [answer](Bytes bytes, std::exception_ptr error) {
        error ? answer->set_exception(std::move(error)) : answer->set_value(std::move(bytes));
      };
      const std::uint64_t offset = offset_of(runs[i].position);
      try {
        if (!file_->content->start_read(offset, span_of(runs[i]), current_stop().token, done))
          done(file_->content->read(offset, span_of(runs[i])), nullptr);
      } catch (...) {
        done({}, std::current_exception());
        answers.resize(i + 1);
        break;
      }
    }
    // No request may outlive the file, even after a failure.
    for (const std::future<Bytes>& answer : answers) answer.wait();
    for (std::size_t i = 0; i < answers.size(); ++i) pick_values(answers[i].get(), runs[i]);
  }

  void pick_values(const Bytes& records, Run run) const {
    std::uint64_t in_record = variable_.size - run.position % variable_.size;
    for (std::uint64_t at = 0; !run.out.empty(); in_record = variable_.size) {
      const std::uint64_t piece = std::min<std::uint64_t>(in_record, run.out.size());
      std::copy_n(records.data() + at, piece, run.out.data());
      run.out = run.out.subspan(piece);
      at += piece + stride_ - variable_.size;
    }
  }

  std::shared_ptr<const OpenFile> file_;
  const Variable& variable_;
  std::uint64_t stride_;
  std::uint64_t start_;
  std::uint64_t stored_size_;
  std::uint64_t padded_size_;
};

class VariableSlabs final : public ChunkSource {
 public:
  VariableSlabs(std::shared_ptr<const OpenFile> file, const Variable& variable, const Dims& shape,
                std::string shown)
      : file_(std::move(file)),
        variable_(variable),
        shape_(shape),
        slab_(slab_shape(shape, variable.type.size())),
        grid_(ChunkGrid::regular(slab_)),
        counts_(grid_.chunk_counts(shape)),
        shown_(std::move(shown)) {}

  StoredChunk open(const Dims& index, const FirstRead& /*first*/,
                   QuirkLog& /*quirks*/) const override {
    StoredChunk chunk{nullptr, shown_ + ": chunk " + to_string(index)};
    if (!std::ranges::equal(index, counts_, std::less<>())) return chunk;
    const std::size_t element = variable_.type.size();
    chunk.blob = std::make_shared<SlabBlob>(file_, variable_,
                                            ravel(grid_.origin_of(index), shape_) * element,
                                            stored_size(index), product(slab_, element));
    return chunk;
  }

  void list(Visitor visit, QuirkLog& /*quirks*/) const override {
    with_key(shown_, [&] { require_stored(*file_, file_->header.end_of(variable_)); });
    for (std::int64_t position = 0, end = product(counts_); position < end; ++position) {
      const Dims index = unravel(position, counts_);
      visit(index, stored_size(index));
    }
  }

  unsigned concurrent_requests() const override { return file_->concurrent_requests; }

 private:
  std::uint64_t stored_size(const Dims& index) const {
    return product(grid_.cut_of(index, shape_), variable_.type.size());
  }

  std::shared_ptr<const OpenFile> file_;
  const Variable& variable_;
  Dims shape_;
  Dims slab_;
  ChunkGrid grid_;
  Dims counts_;
  std::string shown_;
};

}  // namespace

Dims slab_shape(const Dims& shape, std::size_t element_size) {
  Dims slab(shape.size(), 1);
  std::int64_t room = (std::int64_t{4} << 20) / static_cast<std::int64_t>(element_size);
  for (std::size_t axis = shape.size(); axis-- > 0 && room > 1;) {
    const std::int64_t length = std::max<std::int64_t>(shape[axis], 1);
    slab[axis] = divide_up(length, divide_up(length, room));
    room /= length;
  }
  return slab;
}

std::shared_ptr<const ChunkSource> slabs_of(std::shared_ptr<const OpenFile> file,
                                            const Variable& variable, const Dims& shape,
                                            std::string shown) {
  return std::make_shared<VariableSlabs>(std::move(file), variable, shape, std::move(shown));
}

}  // namespace omnizarr::netcdf3
