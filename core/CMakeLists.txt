omnizarr_layer(core . os)
set_source_files_properties(version.cpp PROPERTIES
                            COMPILE_DEFINITIONS OMNIZARR_VERSION="${PROJECT_VERSION}")
omnizarr_use_modules(omnizarr_core libhwy)
# Highway includes the file again for each instruction set.
set_source_files_properties(kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(OMNIZARR_BUILD_TESTS)
  add_library(omnizarr_testing STATIC testing.cpp)
  target_link_libraries(omnizarr_testing PUBLIC omnizarr omnizarr_settings doctest::doctest)
  # Tests spend their time in the library, so optimizing them would only slow the build.
  target_compile_options(omnizarr_testing PUBLIC -O0)
  target_compile_definitions(omnizarr_testing PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                     DOCTEST_CONFIG_USE_STD_HEADERS)
endif()

set_source_files_properties(quirks_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS OMNIZARR_DOCS_FOLDER="${PROJECT_SOURCE_DIR}/docs")
