# How a layer declares a library that it uses. Each is also recorded for the packages, in two global
# properties: omnizarr_find_commands has the lines that find it again in omnizarr-config.cmake, and
# omnizarr_library_files the files that a program must link along with the static library.

find_package(PkgConfig REQUIRED)

# omnizarr_record_files(<imported target or file>...)
function(omnizarr_record_files)
  foreach(item IN LISTS ARGN)
    if(TARGET ${item})
      get_target_property(type ${item} TYPE)
      if(type STREQUAL "INTERFACE_LIBRARY")
        get_target_property(files ${item} INTERFACE_LINK_LIBRARIES)
      else()
        get_target_property(files ${item} LOCATION)
      endif()
      omnizarr_record_files(${files})
    elseif(IS_ABSOLUTE ${item})
      set_property(GLOBAL APPEND PROPERTY omnizarr_library_files ${item})
    endif()
  endforeach()
endfunction()

# omnizarr_link_dependency(<target> <imported target or file> <find command>)
function(omnizarr_link_dependency target imported find_command)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    target_link_libraries(${target} INTERFACE ${imported})
  else()
    target_link_libraries(${target} PRIVATE ${imported})
  endif()
  foreach(library IN LISTS omnizarr_libraries)
    target_link_libraries(${library} PRIVATE ${imported})
  endforeach()
  omnizarr_record_files(${imported})
  set_property(GLOBAL APPEND PROPERTY omnizarr_find_commands "${find_command}")
endfunction()

# omnizarr_use_modules(<target> <pkg-config module>...)
function(omnizarr_use_modules target)
  foreach(module IN LISTS ARGN)
    pkg_check_modules(omnizarr_${module} REQUIRED IMPORTED_TARGET GLOBAL ${module})
    omnizarr_link_dependency(${target} PkgConfig::omnizarr_${module}
                             "omnizarr_find_module(${module})")
  endforeach()
endfunction()

# omnizarr_use_package(<target> <imported target> <find_package arguments>...)
# The imported target is not global, since an enclosing project may define one of the same name.
function(omnizarr_use_package target imported)
  find_package(${ARGN} REQUIRED)
  list(JOIN ARGN " " arguments)
  omnizarr_link_dependency(${target} ${imported} "find_dependency(${arguments})")
endfunction()
