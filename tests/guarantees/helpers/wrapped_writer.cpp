// Replaces an array through a wrapper around a directory store, for the tests that kill it.
//
//   wrapped_writer KIND ROOT PATH
#include <iostream>

#include "tests/guarantees/wrapped_stores.hpp"

int main(int argc, char** argv) try {
  using namespace omnizarr;
  if (argc != 4) return 2;
  testing::publish_counting(testing::wrapped(argv[1], directory_store(argv[2])), argv[3], 100);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 3;
}
