# A project that needs the component COMPONENT of an installed omnizarr.
cmake_minimum_required(VERSION 3.25)
project(components LANGUAGES CXX)

find_package(omnizarr REQUIRED COMPONENTS ${COMPONENT} OPTIONAL_COMPONENTS no_such_thing)
if(NOT omnizarr_${COMPONENT}_FOUND OR omnizarr_no_such_thing_FOUND)
  message(FATAL_ERROR "omnizarr_<component>_FOUND is wrong")
endif()
