omnizarr_layer(codecs .)
omnizarr_use_modules(omnizarr_codecs blosc libdeflate libisal liblz4 liblzma libzstd zlib)
omnizarr_use_package(omnizarr_codecs BZip2::BZip2 BZip2)

# zfp's own package file demands OpenMP of whoever includes it, so the library is found by name.
option(OMNIZARR_WITH_ZFP "Read and write the zfp codecs, where libzfp is found" ON)
find_path(OMNIZARR_ZFP_INCLUDE_DIR zfp/version.h)
find_library(OMNIZARR_ZFP_LIBRARY zfp)
if(OMNIZARR_WITH_ZFP AND OMNIZARR_ZFP_INCLUDE_DIR AND OMNIZARR_ZFP_LIBRARY)
  omnizarr_link_dependency(omnizarr_codecs ${OMNIZARR_ZFP_LIBRARY} "")
  set_source_files_properties(zfp_stream.cpp zfp_test.cpp PROPERTIES
                              COMPILE_DEFINITIONS OMNIZARR_HAS_ZFP)
  target_include_directories(omnizarr_codecs SYSTEM PRIVATE ${OMNIZARR_ZFP_INCLUDE_DIR})
else()
  message(STATUS "omnizarr: building without the zfp codecs, which need libzfp 1.0 (libzfp-dev)")
endif()
