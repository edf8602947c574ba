#include "tools/tiledb/commands.hpp"

int main(int argc, char** argv) {
  using namespace omnizarr::cli;
  CommandLine line("Copies dense arrays and their groups between TileDB and Zarr.", "",
                   "omnizarr-tiledb");
  tdb::add_import(line);
  tdb::add_export(line);
  return line.run({argv + 1, argv + argc});
}
