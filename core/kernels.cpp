// Highway compiles this file once per instruction set, and picks among them at run time. Each
// vector loop leaves its last few elements to the scalar form.
#include "core/kernels.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/scalar_kernels.hpp"

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/kernels.cpp"
#include <hwy/foreach_target.h>
// This must come after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace omnizarr::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

using scalar::swap_bytes;
using scalar::transpose_elements;
#define OMNIZARR_WHOLE(name)                                                              \
  void name(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) { \
    scalar::name##_from(0, from, to, count, width);                                       \
  }
OMNIZARR_WHOLE(shuffle_bytes)
OMNIZARR_WHOLE(unshuffle_bytes)
OMNIZARR_WHOLE(bit_shuffle)
OMNIZARR_WHOLE(bit_unshuffle)
OMNIZARR_WHOLE(delta_encode)
OMNIZARR_WHOLE(delta_decode)

#else

namespace hn = hwy::HWY_NAMESPACE;
using ByteTag = hn::ScalableTag<std::uint8_t>;
using BlockTag = hn::Full128<std::uint8_t>;

/// Elements are staged in pieces that stay in the first-level cache.
constexpr std::size_t stage_bytes = 4096;

template <class Tag>
HWY_INLINE hn::Vec<Tag> load(Tag tag, const std::byte* from) {
  return hn::BitCast(tag, hn::LoadU(hn::Repartition<std::uint8_t, Tag>(),
                                    reinterpret_cast<const std::uint8_t*>(from)));
}

template <class Tag>
HWY_INLINE void store(Tag /*tag*/, hn::Vec<Tag> value, std::byte* to) {
  const hn::Repartition<std::uint8_t, Tag> bytes;
  hn::StoreU(hn::BitCast(bytes, value), bytes, reinterpret_cast<std::uint8_t*>(to));
}

void swap_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  const ByteTag tag;
  const auto order = hn::Xor(hn::And(hn::Iota(tag, 0), hn::Set(tag, 15)),
                             hn::Set(tag, static_cast<std::uint8_t>(width - 1)));
  std::size_t done = 0;
  for (; done + hn::Lanes(tag) <= count * width; done += hn::Lanes(tag)) {
    store(tag, hn::TableLookupBytes(load(tag, from + done), order), to + done);
  }
  if (done != count * width)
    scalar::swap_bytes(from + done, to + done, count - done / width, width);
}

/// Splits elements of `Ways` words into planes that are `pitch` bytes apart. `count` is a multiple
/// of the bytes in a vector.
template <class Word, int Ways>
HWY_INLINE void split_words(const std::byte* from, std::byte* to, std::size_t pitch,
                            std::size_t count) {
  const hn::ScalableTag<Word> tag;
  for (std::size_t at = 0; at < count * sizeof(Word); at += hn::Lanes(ByteTag())) {
    std::array<hn::Vec<decltype(tag)>, 4> ways;
    const auto* words = reinterpret_cast<const Word*>(from + at * Ways);
    if constexpr (Ways == 2) {
      hn::LoadInterleaved2(tag, words, ways[0], ways[1]);
    } else {
      hn::LoadInterleaved4(tag, words, ways[0], ways[1], ways[2], ways[3]);
    }
    for (std::size_t way = 0; way < Ways; ++way) store(tag, ways[way], to + way * pitch + at);
  }
}

template <class Word, int Ways>
HWY_INLINE void merge_words(const std::byte* from, std::size_t pitch, std::byte* to,
                            std::size_t count) {
  const hn::ScalableTag<Word> tag;
  for (std::size_t at = 0; at < count * sizeof(Word); at += hn::Lanes(ByteTag())) {
    const std::byte* plane = from + at;
    auto* words = reinterpret_cast<Word*>(to + at * Ways);
    if constexpr (Ways == 2) {
      hn::StoreInterleaved2(load(tag, plane), load(tag, plane + pitch), tag, words);
    } else {
      hn::StoreInterleaved4(load(tag, plane), load(tag, plane + pitch),
                            load(tag, plane + 2 * pitch), load(tag, plane + 3 * pitch), tag, words);
    }
  }
}

bool is_word_width(std::size_t width) {
  return width == 1 || width == 2 || width == 4 || width == 8;
}

/// Splits words into byte planes that are `pitch` bytes apart, or joins them. The count must be a
/// multiple of the bytes in a vector.
void split_planes(const std::byte* from, std::byte* to, std::size_t pitch, std::size_t count,
                  std::size_t width) {
  if (width == 1) std::memcpy(to, from, count);
  if (width == 2) split_words<std::uint8_t, 2>(from, to, pitch, count);
  if (width == 4) split_words<std::uint8_t, 4>(from, to, pitch, count);
  for (std::size_t done = 0; width == 8 && done < count; done += stage_bytes / 8) {
    HWY_ALIGN std::array<std::byte, stage_bytes> pairs;
    const std::size_t step = std::min(count - done, stage_bytes / 8);
    split_words<std::uint16_t, 4>(from + 8 * done, pairs.data(), stage_bytes / 4, step);
    for (std::size_t pair = 0; pair < 4; ++pair) {
      split_words<std::uint8_t, 2>(&pairs[pair * stage_bytes / 4], to + 2 * pair * pitch + done,
                                   pitch, step);
    }
  }
}

void merge_planes(const std::byte* from, std::size_t pitch, std::byte* to, std::size_t count,
                  std::size_t width) {
  if (width == 1) std::memcpy(to, from, count);
  if (width == 2) merge_words<std::uint8_t, 2>(from, pitch, to, count);
  if (width == 4) merge_words<std::uint8_t, 4>(from, pitch, to, count);
  for (std::size_t done = 0; width == 8 && done < count; done += stage_bytes / 8) {
    HWY_ALIGN std::array<std::byte, stage_bytes> pairs;
    const std::size_t step = std::min(count - done, stage_bytes / 8);
    for (std::size_t pair = 0; pair < 4; ++pair) {
      merge_words<std::uint8_t, 2>(from + 2 * pair * pitch + done, pitch,
                                   &pairs[pair * stage_bytes / 4], step);
    }
    merge_words<std::uint16_t, 4>(pairs.data(), stage_bytes / 4, to + 8 * done, step);
  }
}

/// How many of `count` the vector loops take, in groups of a vector's bytes.
std::size_t vector_share(std::size_t count, std::size_t width) {
  return is_word_width(width) ? count - count % hn::Lanes(ByteTag()) : 0;
}

void shuffle_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  const std::size_t share = vector_share(count, width);
  if (share != 0) split_planes(from, to, count, share, width);
  scalar::shuffle_bytes_from(share, from, to, count, width);
}

void unshuffle_bytes(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  const std::size_t share = vector_share(count, width);
  if (share != 0) merge_planes(from, count, to, share, width);
  scalar::unshuffle_bytes_from(share, from, to, count, width);
}

using WordTag = hn::ScalableTag<std::uint64_t>;
using EightRows = std::array<hn::Vec<WordTag>, 8>;

template <int Distance>
HWY_INLINE void exchange_bits(EightRows& rows, std::uint64_t pattern) {
  const auto mask = hn::Set(WordTag(), pattern);
#pragma GCC unroll 8
  for (std::size_t low = 0; low < 8; ++low) {
    if ((low & Distance) != 0) continue;
    const auto differing =
        hn::And(hn::Xor(hn::ShiftRight<Distance>(rows[low]), rows[low + Distance]), mask);
    rows[low + Distance] = hn::Xor(rows[low + Distance], differing);
    rows[low] = hn::Xor(rows[low], hn::ShiftLeft<Distance>(differing));
  }
}

/// At each of `length` positions, transposes the 8 x 8 bits of the bytes in eight rows.
void transpose_bits(const std::byte* from, std::size_t from_pitch, std::byte* to,
                    std::size_t to_pitch, std::size_t length) {
  for (std::size_t at = 0; at < length; at += hn::Lanes(ByteTag())) {
    EightRows rows;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < 8; ++row)
      rows[row] = load(WordTag(), from + row * from_pitch + at);
    exchange_bits<1>(rows, 0x5555555555555555);
    exchange_bits<2>(rows, 0x3333333333333333);
    exchange_bits<4>(rows, 0x0F0F0F0F0F0F0F0F);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < 8; ++row) store(WordTag(), rows[row], to + row * to_pitch + at);
  }
}

/// The number of groups of eight elements that the staging buffer holds.
constexpr std::size_t stage_groups = 256;

void bit_shuffle(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  const std::size_t groups = count / 8;
  const std::size_t share = vector_share(groups, width);
  HWY_ALIGN std::array<std::byte, 8 * 8 * stage_groups> planes;
  HWY_ALIGN std::array<std::byte, 8 * stage_groups> rows;
  for (std::size_t done = 0; done < share; done += stage_groups) {
    const std::size_t step = std::min(share - done, stage_groups);
    split_planes(from + 8 * done * width, planes.data(), rows.size(), 8 * step, width);
    for (std::size_t plane = 0; plane < width; ++plane) {
      split_planes(&planes[plane * rows.size()], rows.data(), stage_groups, step, 8);
      transpose_bits(rows.data(), stage_groups, to + 8 * plane * groups + done, groups, step);
    }
  }
  scalar::bit_shuffle_from(8 * share, from, to, count, width);
}

void bit_unshuffle(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  const std::size_t groups = count / 8;
  const std::size_t share = vector_share(groups, width);
  HWY_ALIGN std::array<std::byte, 8 * 8 * stage_groups> planes;
  HWY_ALIGN std::array<std::byte, 8 * stage_groups> rows;
  for (std::size_t done = 0; done < share; done += stage_groups) {
    const std::size_t step = std::min(share - done, stage_groups);
    for (std::size_t plane = 0; plane < width; ++plane) {
      transpose_bits(from + 8 * plane * groups + done, groups, rows.data(), stage_groups, step);
      merge_planes(rows.data(), stage_groups, &planes[plane * rows.size()], step, 8);
    }
    merge_planes(planes.data(), rows.size(), to + 8 * done * width, 8 * step, width);
  }
  scalar::bit_unshuffle_from(8 * share, from, to, count, width);
}

template <class Word>
std::size_t encode_differences(const std::byte* from, std::byte* to, std::size_t count) {
  const hn::ScalableTag<Word> tag;
  if (count == 0) return 0;
  std::memcpy(to, from, sizeof(Word));
  std::size_t done = 1;
  for (; done + hn::Lanes(tag) <= count; done += hn::Lanes(tag)) {
    const std::byte* words = from + done * sizeof(Word);
    store(tag, hn::Sub(load(tag, words), load(tag, words - sizeof(Word))),
          to + done * sizeof(Word));
  }
  return done;
}

template <class Word>
std::size_t sum_differences(const std::byte* from, std::byte* to, std::size_t count) {
  const hn::Full128<Word> tag;
  const auto last_word = hn::Or(hn::Iota(BlockTag(), 0), hn::Set(BlockTag(), 16 - sizeof(Word)));
  auto carried = hn::Zero(tag);
  std::size_t done = 0;
  for (; done + hn::Lanes(tag) <= count; done += hn::Lanes(tag)) {
    auto sums = load(tag, from + done * sizeof(Word));
    if constexpr (sizeof(Word) <= 1) sums = hn::Add(sums, hn::ShiftLeftBytes<1>(tag, sums));
    if constexpr (sizeof(Word) <= 2) sums = hn::Add(sums, hn::ShiftLeftBytes<2>(tag, sums));
    if constexpr (sizeof(Word) <= 4) sums = hn::Add(sums, hn::ShiftLeftBytes<4>(tag, sums));
    sums = hn::Add(hn::Add(sums, hn::ShiftLeftBytes<8>(tag, sums)), carried);
    store(tag, sums, to + done * sizeof(Word));
    carried = hn::BitCast(tag, hn::TableLookupBytes(hn::BitCast(BlockTag(), sums), last_word));
  }
  return done;
}

#define OMNIZARR_BY_WIDTH(function, ...)               \
  (width == 1   ? function<std::uint8_t>(__VA_ARGS__)  \
   : width == 2 ? function<std::uint16_t>(__VA_ARGS__) \
   : width == 4 ? function<std::uint32_t>(__VA_ARGS__) \
                : function<std::uint64_t>(__VA_ARGS__))

void delta_encode(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  scalar::delta_encode_from(OMNIZARR_BY_WIDTH(encode_differences, from, to, count), from, to, count,
                            width);
}

void delta_decode(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) {
  scalar::delta_decode_from(OMNIZARR_BY_WIDTH(sum_differences, from, to, count), from, to, count,
                            width);
}

/// A square of 16-byte rows: interleaving its two halves, once per bit of its side, transposes it.
template <class Word>
HWY_INLINE void transpose_square(const std::byte* from, std::int64_t from_stride, std::byte* to,
                                 std::int64_t to_stride) {
  const hn::Full128<Word> tag;
  constexpr std::int64_t side = 16 / sizeof(Word);
  std::array<hn::Vec<decltype(tag)>, side> rows;
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < side; ++i) rows[i] = load(tag, from + i * from_stride);
#pragma GCC unroll 4
  for (std::int64_t round = 1; round < side; round *= 2) {
    const auto before = rows;
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < side / 2; ++i) {
      rows[2 * i] = hn::InterleaveLower(tag, before[i], before[i + side / 2]);
      rows[2 * i + 1] = hn::InterleaveUpper(tag, before[i], before[i + side / 2]);
    }
  }
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < side; ++i) store(tag, rows[i], to + i * to_stride);
}

/// Strides are often powers of two, which makes rows evict one another from the cache. So each tile
/// goes through a staging buffer, and every cache line of the source and the destination is touched
/// only once.
template <class Word>
void transpose_tiles(const std::byte* from, std::int64_t from_stride, std::byte* to,
                     std::int64_t to_stride, std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t size = sizeof(Word);
  constexpr std::int64_t side = 16 / size;
  constexpr std::int64_t pitch = 128;
  constexpr std::int64_t tile = pitch / size;
  HWY_ALIGN std::array<std::byte, tile * pitch> stage;
  for (std::int64_t left = 0; left < columns; left += tile) {
    for (std::int64_t top = 0; top < rows; top += tile) {
      const std::int64_t height = std::min(tile, rows - top);
      const std::int64_t breadth = std::min(tile, columns - left);
      for (std::int64_t row = 0; row < height; row += side) {
        for (std::int64_t column = 0; column < breadth; column += side) {
          transpose_square<Word>(from + (top + row) * from_stride + (left + column) * size,
                                 from_stride, stage.data() + column * pitch + row * size, pitch);
        }
      }
      for (std::int64_t column = 0; column < breadth; ++column) {
        std::byte* line = to + (left + column) * to_stride + top * size;
        if (height == tile) {
          std::memcpy(line, stage.data() + column * pitch, pitch);
        } else {
          std::memcpy(line, stage.data() + column * pitch, static_cast<std::size_t>(height * size));
        }
      }
    }
  }
}

void transpose_elements(const std::byte* from, std::int64_t from_stride, std::byte* to,
                        std::int64_t to_stride, std::int64_t rows, std::int64_t columns,
                        std::size_t width) {
  const auto size = static_cast<std::int64_t>(width);
  const std::int64_t height = rows - rows % (16 / size);
  const std::int64_t breadth = columns - columns % (16 / size);
  OMNIZARR_BY_WIDTH(transpose_tiles, from, from_stride, to, to_stride, height, breadth);
  if (breadth != columns) {
    scalar::transpose_elements(from + breadth * size, from_stride, to + breadth * to_stride,
                               to_stride, height, columns - breadth, width);
  }
  if (height != rows) {
    scalar::transpose_elements(from + height * from_stride, from_stride, to + height * size,
                               to_stride, rows - height, columns, width);
  }
}

#undef OMNIZARR_BY_WIDTH
#endif

}  // namespace omnizarr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace omnizarr {

#define OMNIZARR_DISPATCHED(name)                                                         \
  HWY_EXPORT(name);                                                                       \
  void name(const std::byte* from, std::byte* to, std::size_t count, std::size_t width) { \
    HWY_DYNAMIC_DISPATCH(name)(from, to, count, width);                                   \
  }

OMNIZARR_DISPATCHED(swap_bytes)
OMNIZARR_DISPATCHED(shuffle_bytes)
OMNIZARR_DISPATCHED(unshuffle_bytes)
OMNIZARR_DISPATCHED(bit_shuffle)
OMNIZARR_DISPATCHED(bit_unshuffle)
OMNIZARR_DISPATCHED(delta_encode)
OMNIZARR_DISPATCHED(delta_decode)

HWY_EXPORT(transpose_elements);
void transpose_elements(const std::byte* from, std::int64_t from_stride, std::byte* to,
                        std::int64_t to_stride, std::int64_t rows, std::int64_t columns,
                        std::size_t width) {
  HWY_DYNAMIC_DISPATCH(transpose_elements)(from, from_stride, to, to_stride, rows, columns, width);
}

}  // namespace omnizarr
#endif
