# A project that has no C++ compiler, and builds the example in C against an installed omnizarr.
cmake_minimum_required(VERSION 3.25)
project(c_only LANGUAGES C)

find_package(omnizarr REQUIRED)
add_executable(c_round_trip ../../../examples/c_round_trip.c)
target_link_libraries(c_round_trip PRIVATE omnizarr::c)
