# HDF5 files as a source. Without the libraries, such a file is still recognized, and refused.
option(OMNIZARR_WITH_HDF5 "Read HDF5 files, if libhdf5 and liblzf are found" ON)

if(OMNIZARR_WITH_HDF5)
  pkg_check_modules(hdf5_and_lzf QUIET hdf5>=1.10.5 liblzf)
  if(NOT hdf5_and_lzf_FOUND)
    message(STATUS "HDF5 files will not be read. To read them, install libhdf5 1.10.5 or later and "
                   "liblzf (on Debian: apt-get install libhdf5-dev liblzf-dev) and configure again.")
  endif()
endif()

if(OMNIZARR_WITH_HDF5 AND hdf5_and_lzf_FOUND)
  omnizarr_layer(hdf5 hdf5)
  omnizarr_use_modules(omnizarr_hdf5 hdf5 liblzf)
  target_compile_definitions(omnizarr_hdf5 PRIVATE OMNIZARR_HAS_HDF5)
  if(TARGET hdf5_tests)
    target_link_libraries(hdf5_tests PRIVATE PkgConfig::omnizarr_hdf5)
  endif()
else()
  target_sources(omnizarr_zarr PRIVATE hdf5/detect.cpp)
endif()
