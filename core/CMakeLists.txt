omnizarr_layer(core . os)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS OMNIZARR_VERSION="${PROJECT_VERSION}")
omnizarr_use_package(omnizarr_core Boost::filesystem Boost COMPONENTS filesystem)
omnizarr_use_modules(omnizarr_core libdeflate libhwy)
# Highway includes the file again for each instruction set.
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

set_source_files_properties(quirks_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS OMNIZARR_DOCS_FOLDER="${PROJECT_SOURCE_DIR}/docs")
