omnizarr_layer(zarr store metadata array ops)
omnizarr_use_package(omnizarr_zarr Boost::filesystem Boost COMPONENTS filesystem)
omnizarr_use_modules(omnizarr_zarr libdeflate liblz4 libxxhash zlib)
include(${PROJECT_SOURCE_DIR}/cmake/hdf5.cmake)
