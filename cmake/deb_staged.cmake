# Run by cpack once the files are staged, before it packs them.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

# Debian's zsh looks in site-functions only below /usr/local.
set(zsh ${CPACK_TEMPORARY_DIRECTORY}/usr/share/zsh)
if(EXISTS ${zsh}/site-functions)
  file(RENAME ${zsh}/site-functions ${zsh}/vendor-completions)
endif()

# The packages that a program needs to build against the library.
set(packages nlohmann-json3-dev pkgconf)
if(CPACK_OMNIZARR_NEEDED_FILES)
  execute_process(COMMAND dpkg-query --search ${CPACK_OMNIZARR_NEEDED_FILES} OUTPUT_VARIABLE owners)
  # Each line is "package[:architecture]: file".
  string(REGEX MATCHALL "[^\n]+" owners "${owners}")
  list(TRANSFORM owners REPLACE ":.*" "")
  list(APPEND packages ${owners})
endif()
list(REMOVE_DUPLICATES packages)
list(SORT packages)
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_RECOMMENDS)
