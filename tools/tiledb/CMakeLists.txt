# omnizarr-tiledb, apart from the main executable because TileDB brings about 100 libraries.
set(OMNIZARR_TILEDB_PREFIX "" CACHE PATH "Where TileDB is installed, for omnizarr-tiledb")

# TileDB's own CMake package would put its whole prefix ahead of the system's headers, and a conda
# prefix has other releases of fmt and zstd.
find_path(OMNIZARR_TILEDB_INCLUDE tiledb/tiledb HINTS ${OMNIZARR_TILEDB_PREFIX}/include)
find_library(OMNIZARR_TILEDB_LIBRARY tiledb HINTS ${OMNIZARR_TILEDB_PREFIX}/lib)
if(NOT OMNIZARR_TILEDB_INCLUDE OR NOT OMNIZARR_TILEDB_LIBRARY)
  if(OMNIZARR_TILEDB_PREFIX)
    message(FATAL_ERROR "There is no TileDB in ${OMNIZARR_TILEDB_PREFIX}.")
  endif()
  message(STATUS "omnizarr-tiledb will not be built. To build it, run tools/install_peers.sh tiledb "
                 "and set OMNIZARR_TILEDB_PREFIX to the folder that it names.")
  return()
endif()

omnizarr_glob(sources tests .)
add_executable(omnizarr-tiledb ${sources})
target_compile_options(omnizarr-tiledb PRIVATE -idirafter${OMNIZARR_TILEDB_INCLUDE})
# conda-forge's TileDB needs the newer libstdc++, zstd and so on that lie beside it, so its folder
# comes first at run time, for the libraries of libraries too (--disable-new-dtags). Naming it
# through -Wl keeps CMake from warning of just that.
target_link_libraries(omnizarr-tiledb PRIVATE omnizarr_commands -Wl,${OMNIZARR_TILEDB_LIBRARY})
target_link_options(omnizarr-tiledb PRIVATE LINKER:--allow-shlib-undefined,--disable-new-dtags)
cmake_path(GET OMNIZARR_TILEDB_LIBRARY PARENT_PATH folder)

# The exception is libcurl: conda-forge's lacks the symbol versions that the system's libraries ask
# for, and the loader would say so on every run. A link to the system's is put ahead of it.
set(links ${CMAKE_CURRENT_BINARY_DIR}/omnizarr-tiledb)
file(MAKE_DIRECTORY ${links})
find_library(OMNIZARR_SYSTEM_CURL libcurl.so.4)
if(OMNIZARR_SYSTEM_CURL AND EXISTS ${folder}/libcurl.so.4)
  file(CREATE_LINK ${OMNIZARR_SYSTEM_CURL} ${links}/libcurl.so.4 SYMBOLIC)
  target_link_options(omnizarr-tiledb PRIVATE
                      LINKER:--push-state,--no-as-needed,${OMNIZARR_SYSTEM_CURL},--pop-state)
  install(DIRECTORY ${links} TYPE LIB COMPONENT tiledb)
endif()

set_target_properties(omnizarr-tiledb PROPERTIES BUILD_RPATH "${links};${folder}"
                      INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}/omnizarr-tiledb;${folder}")
install(TARGETS omnizarr-tiledb COMPONENT tiledb)
