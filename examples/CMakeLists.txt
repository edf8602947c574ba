# A project of its own, which omnizarr's build also includes to test it:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=<where omnizarr is installed>
cmake_minimum_required(VERSION 3.25)
project(omnizarr_examples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(omnizarr REQUIRED)
  enable_testing()
endif()

# add_example(<name> [<library>]) builds <name>.cpp, if the library that it needs was found.
function(add_example name)
  if(ARGN AND NOT TARGET "${ARGN}")
    message(STATUS "The example ${name} is left out: it needs ${ARGN}")
    return()
  endif()
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE omnizarr::omnizarr ${ARGN})
  add_test(NAME example_${name} COMMAND ${name})
endfunction()

find_package(SQLite3 3.35 QUIET)
find_package(xtensor QUIET)

# CMake 4.3 renamed the target.
set(sqlite SQLite::SQLite3)
if(TARGET SQLite3::SQLite3)
  set(sqlite SQLite3::SQLite3)
endif()

add_example(api_sample)
add_example(camera_writer)
add_example(custom_codec)
add_example(custom_store ${sqlite})
add_example(tile_reader xtensor)
add_example(tile_viewer)

add_executable(c_round_trip c_round_trip.c)
target_link_libraries(c_round_trip PRIVATE omnizarr::c)
add_test(NAME example_c_round_trip COMMAND c_round_trip)

# omnizarr's own build does not look for a Fortran compiler.
if(PROJECT_IS_TOP_LEVEL)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    add_executable(fortran_round_trip fortran_round_trip.f90)
    target_link_libraries(fortran_round_trip PRIVATE omnizarr::c)
    add_test(NAME example_fortran_round_trip COMMAND fortran_round_trip)
  endif()
endif()
