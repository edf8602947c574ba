# Finds the libraries that the layers use, and records how the installed package finds them again.

find_package(PkgConfig REQUIRED)

function(omnizarr_link_dependency target imported find_command)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    target_link_libraries(${target} INTERFACE ${imported})
  else()
    target_link_libraries(${target} PRIVATE ${imported})
  endif()
  target_link_libraries(omnizarr PRIVATE ${imported})
  set_property(GLOBAL APPEND PROPERTY omnizarr_find_commands "${find_command}")
endfunction()

# omnizarr_use_modules(<target> <pkg-config module>...)
function(omnizarr_use_modules target)
  foreach(module IN LISTS ARGN)
    set(arguments omnizarr_${module} REQUIRED IMPORTED_TARGET)
    pkg_check_modules(${arguments} GLOBAL ${module})
    list(JOIN arguments " " arguments)
    omnizarr_link_dependency(${target} PkgConfig::omnizarr_${module}
                             "pkg_check_modules(${arguments} QUIET ${module})")
  endforeach()
endfunction()

# omnizarr_use_package(<target> <imported target> <find_package arguments>...)
function(omnizarr_use_package target imported)
  find_package(${ARGN} REQUIRED GLOBAL)
  list(JOIN ARGN " " arguments)
  omnizarr_link_dependency(${target} ${imported} "find_dependency(${arguments})")
endfunction()
