omnizarr_layer(zarr store metadata array cache ops ops/convert ops/diff)
omnizarr_use_package(omnizarr_zarr Boost::filesystem Boost COMPONENTS filesystem)
omnizarr_use_modules(omnizarr_zarr libdeflate liblz4 libxxhash zlib)
include(${PROJECT_SOURCE_DIR}/cmake/hdf5.cmake)
omnizarr_use_modules(omnizarr_zarr libzstd)
set_source_files_properties(ops/validate_findings_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS OMNIZARR_DOCS_FOLDER="${PROJECT_SOURCE_DIR}/docs")

pkg_check_modules(omnizarr_libzip_probe QUIET libzip)
option(OMNIZARR_WITH_ZIP "Read and write zip files, where libzip is found" ON)
if(OMNIZARR_WITH_ZIP AND omnizarr_libzip_probe_FOUND)
  omnizarr_use_modules(omnizarr_zarr libzip)
  set_source_files_properties(store/zip_directory.cpp store/zip_store_test.cpp PROPERTIES
                              COMPILE_DEFINITIONS OMNIZARR_HAS_ZIP)
endif()
