omnizarr_layer(zarr store metadata array ops)
omnizarr_use_package(omnizarr_zarr Boost::filesystem Boost COMPONENTS filesystem)
