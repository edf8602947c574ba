# The library's targets, which omnizarr_layer() fills. The project's own programs call private
# functions, so they always link the static `omnizarr`. With BUILD_SHARED_LIBS the same objects also
# make `omnizarr_shared`. omnizarr::omnizarr is the one that users get.

# omnizarr_write_exports(<file>) writes a linker script that exports the classes and functions that
# the public headers declare, and hides the rest.
function(omnizarr_write_exports file)
  file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/omnizarr/*.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(patterns "")
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX REPLACE "\\[\\[[a-z_]+]] " "" text "${text}")
    # Only a declaration in the namespace itself starts in the first column.
    string(REGEX MATCHALL "\n(class|struct) [A-Za-z0-9_]+" classes "${text}")
    string(REGEX MATCHALL "\n[A-Za-z][^\n(=;{]*\\(" functions "${text}")
    foreach(declaration IN LISTS classes functions)
      string(REGEX MATCH "([A-Za-z0-9_]+)\\(?$" name "${declaration}")
      string(LENGTH ${CMAKE_MATCH_1} length)
      set(mangled 8omnizarr${length}${CMAKE_MATCH_1})
      # Whatever follows the name, unless it is the nested class Impl; then vtables and type_info.
      list(APPEND patterns _ZN${mangled}[^4]* _ZN${mangled}4[^I]* _ZNK${mangled}[^4]*
                           _ZNK${mangled}4[^I]* _ZT[VIS]N${mangled}E)
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES patterns)
  list(JOIN patterns ";\n    " patterns)
  file(CONFIGURE OUTPUT ${file} CONTENT "{\n  global:\n    @patterns@;\n  local: *;\n};\n" @ONLY)
endfunction()

add_library(omnizarr STATIC)
set(omnizarr_libraries omnizarr)
set(omnizarr_public_library omnizarr)

if(BUILD_SHARED_LIBS)
  add_library(omnizarr_shared SHARED)
  list(APPEND omnizarr_libraries omnizarr_shared)
  set(omnizarr_public_library omnizarr_shared)
  set_target_properties(omnizarr PROPERTIES EXCLUDE_FROM_ALL ON)

  set(exports ${PROJECT_BINARY_DIR}/omnizarr.map)
  omnizarr_write_exports(${exports})
  target_link_options(omnizarr_shared PRIVATE LINKER:--version-script=${exports})
  # Options structs grow, so a minor release changes the ABI.
  set_target_properties(omnizarr_shared PROPERTIES
                        OUTPUT_NAME omnizarr EXPORT_NAME omnizarr LINK_DEPENDS ${exports}
                        VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  # A linker script cannot export what an enclosing project has the compiler hide.
  if(CMAKE_CXX_VISIBILITY_PRESET)
    set(CMAKE_CXX_VISIBILITY_PRESET default)
  endif()
endif()
add_library(omnizarr::omnizarr ALIAS ${omnizarr_public_library})

# It is part of the API, so an enclosing project's own copy is the one to use.
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.11 REQUIRED)
endif()
foreach(library IN LISTS omnizarr_libraries)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PUBLIC nlohmann_json::nlohmann_json)
endforeach()
omnizarr_use_package(omnizarr_settings fmt::fmt fmt)
omnizarr_use_package(omnizarr_settings Threads::Threads Threads)
