omnizarr_layer(codecs .)
omnizarr_use_modules(omnizarr_codecs blosc libdeflate libisal liblz4 liblzma libzstd zlib)
omnizarr_use_package(omnizarr_codecs BZip2::BZip2 BZip2)

if(omnizarr_has_zfp)
  omnizarr_link_dependency(omnizarr_codecs ${OMNIZARR_ZFP_LIBRARY} "")
  set_source_files_properties(zfp_stream.cpp zfp_test.cpp PROPERTIES
                              COMPILE_DEFINITIONS OMNIZARR_HAS_ZFP)
  target_include_directories(omnizarr_codecs SYSTEM PRIVATE ${OMNIZARR_ZFP_INCLUDE_DIR})
endif()

add_subdirectory(optional)
