# omnizarr_benchmark(<target> <file>...)
function(omnizarr_benchmark target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE omnizarr omnizarr_settings)
endfunction()

omnizarr_benchmark(bench_engine engine.cpp)
omnizarr_benchmark(bench_hdf5_read hdf5_read.cpp)
target_link_libraries(bench_hdf5_read PRIVATE PkgConfig::omnizarr_zlib)
