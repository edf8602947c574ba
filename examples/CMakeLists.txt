# A project of its own, which omnizarr's build also includes to test it:
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=<where omnizarr is installed>
cmake_minimum_required(VERSION 3.25)
project(omnizarr_examples LANGUAGES CXX)

if(PROJECT_IS_TOP_LEVEL)
  find_package(omnizarr REQUIRED)
  enable_testing()
endif()

foreach(example api_sample custom_codec custom_store)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE omnizarr::omnizarr)
  add_test(NAME example_${example} COMMAND ${example})
endforeach()
