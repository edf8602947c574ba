# The Python package. It is laid out in python/ of the build folder, from where it can be imported.
# `pip install` builds the target omnizarr_python, and installs the component `python`.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED HINTS ${nanobind_folder})

set(package ${PROJECT_BINARY_DIR}/python/omnizarr)
omnizarr_glob(sources tests native)
nanobind_add_module(omnizarr_python NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN omnizarr ${sources})
omnizarr_unite_folders(omnizarr_python)
set_target_properties(omnizarr_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(omnizarr_python PRIVATE omnizarr omnizarr_settings Python::NumPy)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # Another extension may hold another version of omnizarr, and neither may call the other's.
  target_link_options(omnizarr_python PRIVATE LINKER:--exclude-libs,ALL)
  # A process has one library of each name. A RUNPATH would hide those of a conda interpreter, and
  # the system's older libstdc++ or libcrypto would then break the modules that are imported later.
  target_link_options(omnizarr_python PRIVATE LINKER:--disable-new-dtags)
endif()

# nanobind's own sources are compiled as one file, and hidden from the linters.
target_compile_features(nanobind-static PRIVATE cxx_std_20)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
                      EXPORT_COMPILE_COMMANDS OFF)

if(SKBUILD)
  add_dependencies(omnizarr_python omnizarr_cli)
  install(TARGETS omnizarr_python LIBRARY DESTINATION omnizarr COMPONENT python)
  install(PROGRAMS $<TARGET_FILE:omnizarr_cli> DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
  return()
endif()

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS omnizarr/*.py omnizarr/*.pyi omnizarr/py.typed)
foreach(module IN LISTS modules)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC COPY_ON_ERROR)
endforeach()

# zarr-python and xarray find the package through the entry points that pip would install.
set(record ${package}-${PROJECT_VERSION}.dist-info)
file(WRITE ${record}/METADATA "Metadata-Version: 2.1\nName: omnizarr\nVersion: ${PROJECT_VERSION}\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/pyproject.toml)
file(READ ${PROJECT_SOURCE_DIR}/pyproject.toml project_file)
string(REGEX MATCHALL "\\[project.entry-points[^\n]*\n[^\n]*\n" entry_points "${project_file}")
string(REGEX REPLACE "project.entry-points.|[\";]" "" entry_points "${entry_points}")
file(WRITE ${record}/entry_points.txt "${entry_points}")
