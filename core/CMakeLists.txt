omnizarr_layer(core . os)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS OMNIZARR_VERSION="${PROJECT_VERSION}")
omnizarr_use_package(omnizarr_core Boost::filesystem Boost COMPONENTS filesystem)
omnizarr_use_modules(omnizarr_core libdeflate libhwy)
# Highway includes these files again for each instruction set.
set_source_files_properties(cast_loops.cpp kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Without these, gcc at -O2 vectorizes no loop of unknown length, and no comparison of floats.
set_source_files_properties(cast_loops.cpp PROPERTIES
                            COMPILE_OPTIONS "-ftree-vectorize;-fno-trapping-math")

set_source_files_properties(quirks_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS OMNIZARR_DOCS_FOLDER="${PROJECT_SOURCE_DIR}/docs")
