// A piece is its region's starts, steps and counts, then its elements in C order. A variable-length
// element is its length, then its bytes. All numbers have eight bytes.
#include "zarr/handles/pending_chunk.hpp"

#include <cstdlib>

#include "core/bytes.hpp"
#include "core/copy.hpp"
#include "core/os/temporary_file.hpp"

namespace omnizarr {
namespace {

constexpr std::size_t number_size = sizeof(std::int64_t);
/// What a piece takes in memory beyond its bytes.
constexpr std::uint64_t piece_overhead = 128;

Buffer start_piece(const Region& region, std::size_t value_bytes, std::byte*& next) {
  const std::size_t size = 3 * number_size * region.count.size() + value_bytes;
  Buffer piece(size);
  next = piece.data();
  for (const Dims* dims : {&region.start, &region.step, &region.count}) {
    for (const std::int64_t number : *dims)
      store_le(std::exchange(next, next + number_size), number);
  }
  return piece;
}

Bytes encode_piece(const Region& region, const ConstView& values, const DataType& type) {
  std::byte* next = nullptr;
  if (!type.is_variable_length()) {
    Buffer piece =
        start_piece(region, static_cast<std::size_t>(product(region.count, type.size())), next);
    copy_elements(values, View::packed(next, region.count, type.size()), type.size());
    return piece;
  }
  std::vector<std::string_view> texts(static_cast<std::size_t>(product(region.count)));
  copy_elements(
      values,
      View::packed(reinterpret_cast<std::byte*>(texts.data()), region.count, element_size(type)),
      element_size(type));
  std::size_t size = 0;
  for (const std::string_view text : texts) size += number_size + text.size();
  Buffer piece = start_piece(region, size, next);
  for (const std::string_view text : texts) {
    store_le<std::uint64_t>(next, text.size());
    next = std::copy_n(as_bytes(text).data(), text.size(), next + number_size);
  }
  return piece;
}

void decode_pieces(const Bytes& pieces, std::size_t rank, const DataType& type,
                   PendingChunk::Visitor visit) {
  const std::byte* next = pieces.data();
  const auto take = [&](std::size_t size) { return std::exchange(next, next + size); };
  while (next != pieces.data() + pieces.size()) {
    Region region;
    for (Dims* dims : {&region.start, &region.step, &region.count}) {
      while (dims->size() < rank) dims->push_back(load_le<std::int64_t>(take(number_size)));
    }
    const auto count = static_cast<std::size_t>(product(region.count));
    std::vector<std::string_view> texts(type.is_variable_length() ? count : 0);
    for (std::string_view& text : texts) {
      const auto size = load_le<std::uint64_t>(take(number_size));
      text = {reinterpret_cast<const char*>(take(size)), size};
    }
    const std::byte* const elements = type.is_variable_length()
                                          ? reinterpret_cast<const std::byte*>(texts.data())
                                          : take(count * type.size());
    visit(region, ConstView::packed(elements, region.count, element_size(type)));
  }
}

/// Which elements of a box have a value.
class Coverage {
 public:
  explicit Coverage(const Region& box)
      : origin_(box.start),
        strides_(packed_strides(box.count, 1)),
        words_(static_cast<std::size_t>(divide_up(product(box.count), 64))) {}

  void mark(const Region& region, std::size_t axis = 0, std::int64_t offset = 0) {
    if (axis == origin_.size()) return mark_run(offset, 1);
    offset += (region.start[axis] - origin_[axis]) * strides_[axis];
    if (strides_[axis] == 1 && region.step[axis] == 1) return mark_run(offset, region.count[axis]);
    for (std::int64_t i = 0; i < region.count[axis]; ++i)
      mark(region, axis + 1, offset + i * region.step[axis] * strides_[axis]);
  }

  std::uint64_t count() const {
    std::uint64_t count = 0;
    for (const std::uint64_t word : words_) count += static_cast<unsigned>(std::popcount(word));
    return count;
  }

 private:
  void mark_run(std::int64_t start, std::int64_t length) {
    for (std::int64_t bits = 0; length != 0; start += bits, length -= bits) {
      bits = std::min(length, 64 - start % 64);
      words_[static_cast<std::size_t>(start / 64)] |= ~std::uint64_t{0} >> (64 - bits)
                                                                               << start % 64;
    }
  }

  Dims origin_;
  Dims strides_;
  std::vector<std::uint64_t> words_;
};

}  // namespace

SpillFile::Segment SpillFile::add(Segment earlier, std::vector<Bytes> parts) {
  if (!file_.is_open()) file_ = open_nameless_file(folder_);
  const Segment segment{size_, total_size(parts)};
  parts.push_back(Bytes::borrow(std::as_bytes(std::span(&earlier, 1))));
  file_.write(parts);
  size_ += segment.length + sizeof earlier;
  return segment;
}

void SpillFile::read_chain(Segment last, FunctionRef<void(const Bytes&)> visit) const {
  std::vector<Segment> chain;
  while (last.length != 0) {
    chain.push_back(last);
    file_.read_at(last.offset + last.length, std::as_writable_bytes(std::span(&last, 1)));
  }
  for (auto segment = chain.rbegin(); segment != chain.rend(); ++segment) {
    Buffer contents(segment->length);
    file_.read_at(segment->offset, contents.span());
    visit(std::move(contents));
  }
}

void SpillFile::clear() {
  file_ = File();
  size_ = 0;
}

void PendingChunk::add(const Region& region, const ConstView& values, const DataType& type) {
  pieces_.push_back(encode_piece(region, values, type));
  memory_bytes_ += pieces_.back().size() + piece_overhead;
  covered_at_most_ += static_cast<std::uint64_t>(product(region.count));
  spans_.resize(region.count.size(), {std::numeric_limits<std::int64_t>::max(), 0});
  for (std::size_t axis = 0; axis < spans_.size(); ++axis) {
    const std::int64_t last = region.start[axis] + (region.count[axis] - 1) * region.step[axis];
    spans_[axis] = {std::min(spans_[axis].first, region.start[axis]),
                    std::max(spans_[axis].second, last + 1)};
  }
}

void PendingChunk::spill(SpillFile& file) {
  if (!pieces_.empty()) spilled_ = file.add(spilled_, std::exchange(pieces_, {}));
  memory_bytes_ = 0;
}

void PendingChunk::replay(const SpillFile& file, const DataType& type, Visitor visit) const {
  const auto visit_all = [&](const Bytes& pieces) {
    decode_pieces(pieces, spans_.size(), type, visit);
  };
  file.read_chain(spilled_, visit_all);
  std::for_each(pieces_.begin(), pieces_.end(), visit_all);
}

Region PendingChunk::bounds() const {
  Dims start;
  Dims count;
  for (const auto& [first, end] : spans_) {
    start.push_back(first);
    count.push_back(end - first);
  }
  return Region::box(start, count);
}

std::uint64_t PendingChunk::count_covered(const SpillFile& file, const DataType& type) {
  Coverage coverage(bounds());
  replay(file, type, [&](const Region& region, const ConstView&) { coverage.mark(region); });
  return covered_at_most_ = coverage.count();
}

}  // namespace omnizarr
