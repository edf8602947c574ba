// The tiles of a large image, as a map viewer asks for them: all of one size, at any zoom level, as
// xtensor arrays of float.
//
//   tile_reader [ARRAY]
//
// prints the mean of each tile of an image, or of the first in a stack of images. Without
// an argument it makes a sample in memory, and checks the tiles against the sample's formula.
#include <iostream>
#include <omnizarr/omnizarr.hpp>
#include <omnizarr/xtensor.hpp>

#if __has_include(<xtensor/containers/xtensor.hpp>)
#include <xtensor/containers/xtensor.hpp>
#include <xtensor/views/xview.hpp>
#else
#include <xtensor/xtensor.hpp>
#include <xtensor/xview.hpp>
#endif

namespace oz = omnizarr;

namespace {

using Tile = xt::xtensor<float, 2>;

class TileReader {
 public:
  static constexpr std::uint64_t edge = 128;

  /// The last two axes are the image's rows and columns.
  explicit TileReader(oz::Array image) : image_(std::move(image)) {
    if (image_.rank() < 2)
      throw oz::Error(oz::Errc::invalid_argument, "an image needs two axes", image_.path());
  }

  /// At level `zoom`, a tile shows every 2^zoom-th pixel.
  std::uint64_t rows(unsigned zoom) const { return tiles_along(image_.rank() - 2, zoom); }
  std::uint64_t columns(unsigned zoom) const { return tiles_along(image_.rank() - 1, zoom); }

  /// What lies beyond the image is NaN.
  Tile read(unsigned zoom, std::uint64_t row, std::uint64_t column) const {
    const std::uint64_t reach = edge << zoom;
    oz::Selection selection(image_.rank() - 2, 0);
    for (const std::uint64_t place : {row, column})
      selection.push_back(oz::range(place * reach, (place + 1) * reach, std::int64_t{1} << zoom));

    // A range is clipped to its axis, so at the border only a corner of the tile is read into.
    const oz::Shape inside = image_.shape_of(selection);
    Tile tile({edge, edge}, std::numeric_limits<float>::quiet_NaN());
    oz::read_into_xtensor(image_, selection,
                          xt::view(tile, xt::range(0, inside[0]), xt::range(0, inside[1])),
                          {.cast = oz::Cast::nearest});
    return tile;
  }

 private:
  std::uint64_t tiles_along(std::size_t axis, unsigned zoom) const {
    return (image_.shape()[axis] + (edge << zoom) - 1) / (edge << zoom);
  }

  oz::Array image_;
};

void print_tiles(const TileReader& tiles) {
  for (std::uint64_t row = 0; row < tiles.rows(0); ++row) {
    for (std::uint64_t column = 0; column < tiles.columns(0); ++column) {
      const Tile tile = tiles.read(0, row, column);
      std::cout << "tile " << row << ", " << column << ": mean " << xt::nanmean(tile)() << '\n';
    }
  }
}

/// 257 x 300 pixels, whose value is 200 * row + column.
oz::Array make_sample(const oz::Context& context) {
  const oz::Array image = oz::create_array(oz::memory_store(), "slide",
                                           {.shape = {257, 300},
                                            .data_type = oz::DataType::of<std::uint16_t>(),
                                            .chunks = {100, 100},
                                            .context = context});
  const xt::xtensor<int, 2> rows = xt::view(xt::arange(257), xt::all(), xt::newaxis());
  oz::write_xtensor(image, {}, 200 * rows + xt::arange(300), {.cast = oz::Cast::exact});
  return image;
}

bool shows_sample(const TileReader& tiles) {
  const Tile corner = tiles.read(0, 2, 2);  // Only one row of 44 pixels is within the image.
  const Tile overview = tiles.read(2, 0, 0);
  return tiles.rows(0) == 3 && tiles.columns(2) == 1 && corner(0, 43) == 200 * 256 + 299 &&
         std::isnan(corner(0, 44)) && std::isnan(corner(1, 0)) &&
         overview(64, 74) == 200 * 256 + 296 && std::isnan(overview(65, 0));
}

}  // namespace

int main(int argc, char** argv) try {
  // Neighbouring tiles share chunks, which the cache decodes once and loads ahead.
  const oz::Context context({.cache_bytes = 256 << 20});
  const bool has_path = argc > 1;
  const TileReader tiles(has_path ? oz::open_array(argv[1], {.context = context})
                                  : make_sample(context));
  print_tiles(tiles);
  const oz::Statistics counts = context.statistics();
  std::cout << counts.hits << " of " << counts.hits + counts.misses << " chunks were cached\n";
  return has_path || shows_sample(tiles) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
