cmake_minimum_required(VERSION 3.25)
project(omnizarr VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A Zarr v2 and v3 reader, writer and conformance suite")

option(OMNIZARR_BUILD_TOOLS "Build the omnizarr executable" ${PROJECT_IS_TOP_LEVEL})
option(OMNIZARR_BUILD_TESTS "Build the tests, the examples and the benchmarks" OFF)
option(OMNIZARR_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  # -O3 compiles slower, and the loops that matter are in the codec libraries and in SIMD kernels.
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(GNUInstallDirs)
include(cmake/targets.cmake)
include(cmake/dependencies.cmake)

add_library(omnizarr)
add_library(omnizarr::omnizarr ALIAS omnizarr)
target_compile_features(omnizarr PUBLIC cxx_std_20)
target_include_directories(omnizarr PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(omnizarr PROPERTIES VERSION ${PROJECT_VERSION}
                                          SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
find_package(nlohmann_json 3.11 REQUIRED)
target_link_libraries(omnizarr PUBLIC nlohmann_json::nlohmann_json)
omnizarr_use_package(omnizarr_settings fmt::fmt fmt)
omnizarr_use_package(omnizarr_settings Threads::Threads Threads)

if(OMNIZARR_BUILD_TESTS)
  enable_testing()
  find_package(doctest REQUIRED)
endif()

add_subdirectory(core)
add_subdirectory(codecs)
add_subdirectory(zarr)
include(cmake/install.cmake)
if(OMNIZARR_BUILD_TOOLS)
  add_subdirectory(conformance)
  add_subdirectory(tools)
endif()
if(OMNIZARR_BUILD_TESTS)
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_test(NAME install
           COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DCONFIG=$<CONFIG>
                   -DEXAMPLES=${PROJECT_SOURCE_DIR}/examples "-DGENERATOR=${CMAKE_GENERATOR}"
                   -DCOMPILER=${CMAKE_CXX_COMPILER} "-DFLAGS=${CMAKE_CXX_FLAGS}"
                   -P ${PROJECT_SOURCE_DIR}/cmake/install_test.cmake)
endif()
