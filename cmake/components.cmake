# The optional components. OMNIZARR_WITH_<NAME> is AUTO (built if its libraries are found), ON or
# OFF, and omnizarr_has_<name> says what came of it.

set(omnizarr_components "")
set(omnizarr_missing_components "")

# omnizarr_component(<name> <what it is for> <what to install> <condition>...)
function(omnizarr_component name purpose packages)
  string(TOUPPER OMNIZARR_WITH_${name} option)
  set(${option} AUTO CACHE STRING "Support ${purpose}: AUTO, ON or OFF")
  set(advice "For ${purpose}, install ${packages}, and build omnizarr with")
  string(APPEND advice " -D${option}=ON.")

  if(${option} AND ${ARGN})
    set(omnizarr_has_${name} ON PARENT_SCOPE)
    set(omnizarr_components ${omnizarr_components} ${name} PARENT_SCOPE)
    return()
  endif()
  if(${option} AND NOT ${option} STREQUAL "AUTO")
    message(FATAL_ERROR "The libraries of the component ${name} were not found. ${advice}")
  endif()
  message(STATUS "omnizarr: leaving out the component ${name}. ${advice}")
  set(omnizarr_has_${name} OFF PARENT_SCOPE)
  set(omnizarr_missing_components ${omnizarr_missing_components} ${name} PARENT_SCOPE)
  set(omnizarr_advice_${name} "${advice}" PARENT_SCOPE)
endfunction()

pkg_check_modules(omnizarr_curl_probe QUIET libcurl>=7.85 libcrypto>=1.1.1 expat)
omnizarr_component(curl "HTTP and S3 URLs"
                   "what Debian calls libcurl4-openssl-dev, libssl-dev and libexpat1-dev"
                   omnizarr_curl_probe_FOUND)

pkg_check_modules(omnizarr_hdf5_probe QUIET hdf5>=1.10.5 liblzf)
omnizarr_component(hdf5 "HDF5 files" "what Debian calls libhdf5-dev and liblzf-dev"
                   omnizarr_hdf5_probe_FOUND)

# zfp's own package file demands OpenMP of whoever includes it, so the library is found by name.
find_path(OMNIZARR_ZFP_INCLUDE_DIR zfp/version.h)
find_library(OMNIZARR_ZFP_LIBRARY zfp)
omnizarr_component(zfp "the zfp codecs" "what Debian calls libzfp-dev"
                   OMNIZARR_ZFP_INCLUDE_DIR AND OMNIZARR_ZFP_LIBRARY)

pkg_check_modules(omnizarr_png_probe QUIET libpng>=1.6)
omnizarr_component(png "chunks in PNG" "what Debian calls libpng-dev" omnizarr_png_probe_FOUND)

pkg_check_modules(omnizarr_jpeg_probe QUIET libjpeg)
omnizarr_component(jpeg "chunks in JPEG" "what Debian calls libjpeg-dev" omnizarr_jpeg_probe_FOUND)

pkg_check_modules(omnizarr_jpeg2000_probe QUIET libopenjp2>=2.5)
omnizarr_component(jpeg2000 "chunks in JPEG 2000" "what Debian calls libopenjp2-7-dev"
                   omnizarr_jpeg2000_probe_FOUND)

pkg_check_modules(omnizarr_jpegxl_probe QUIET libjxl>=0.7)
omnizarr_component(jpegxl "chunks in JPEG XL" "what Debian calls libjxl-dev"
                   omnizarr_jpegxl_probe_FOUND)

# Debian 12 has no c-blosc2. It is found by name, so that nothing else of its prefix enters the build.
set(OMNIZARR_BLOSC2_PREFIX "" CACHE PATH "Where c-blosc2 is installed, if the system lacks it")
find_path(OMNIZARR_BLOSC2_INCLUDE_DIR blosc2.h HINTS ${OMNIZARR_BLOSC2_PREFIX}/include)
find_library(OMNIZARR_BLOSC2_LIBRARY
             ${CMAKE_SHARED_LIBRARY_PREFIX}blosc2${CMAKE_SHARED_LIBRARY_SUFFIX}
             HINTS ${OMNIZARR_BLOSC2_PREFIX}/lib)
omnizarr_component(blosc2 "chunks in Blosc2"
                   "c-blosc2 in the system or in OMNIZARR_BLOSC2_PREFIX (tools/install_peers.sh blosc2)"
                   OMNIZARR_BLOSC2_INCLUDE_DIR AND OMNIZARR_BLOSC2_LIBRARY)

# Zip files need no library, so they are always supported. Existing builds still name the option and
# the component.
set(OMNIZARR_WITH_ZIP AUTO CACHE STRING "Has no effect: zip files are always supported")
mark_as_advanced(OMNIZARR_WITH_ZIP)
list(APPEND omnizarr_components zip)
