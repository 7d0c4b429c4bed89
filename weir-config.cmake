# What find_package(weir) reads once Weir is installed.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  set(weir_FOUND FALSE)
  set(weir_NOT_FOUND_MESSAGE
      "Weir requires GCC 16 or later, but ${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}.")
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/weir-targets.cmake)
