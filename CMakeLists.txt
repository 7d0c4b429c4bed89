cmake_minimum_required(VERSION 4.4)
project(weir VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Event-time stream processing for C++")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Weir requires GCC 16 or later, but ${CMAKE_CXX_COMPILER} is GCC ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Set CXX to a newer compiler and configure a new build directory.")
endif()

option(WEIR_BUILD_TESTS "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(WEIR_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(dependencies.cmake)

# Headers are included as <weir/LAYER/...>, in the tree as when installed.
set(WEIR_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${WEIR_INCLUDE_DIR}/weir)
foreach(layer runtime actors api)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${layer} ${WEIR_INCLUDE_DIR}/weir/${layer} SYMBOLIC)
endforeach()

# weir_compile(TARGET): our warnings, and in a unity build one translation unit per folder, as most of the
# compile time goes to headers that a folder's files share.
function(weir_compile target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                                           $<$<BOOL:${WEIR_WERROR}>:-Werror>)
  # GCC takes the sources that a unit includes for headers.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# weir_library(NAME FOLDER...): the static library weir::NAME from all sources below the folders.
function(weir_library name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(weir_${name} STATIC ${sources})
  add_library(weir::${name} ALIAS weir_${name})
  set_target_properties(weir_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_compile_features(weir_${name} PUBLIC cxx_std_23)
  target_include_directories(weir_${name} PUBLIC $<BUILD_INTERFACE:${WEIR_INCLUDE_DIR}>
                                                 $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/api>)
  # Position-independent code otherwise inlines no function that other files can call.
  target_compile_options(weir_${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-fno-semantic-interposition>)
  weir_compile(weir_${name})
  if(WEIR_INSTALL)
    install(TARGETS weir_${name} EXPORT weir INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endfunction()

# weir_program(NAME SOURCE LIBRARY...): a program of one source file.
function(weir_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN})
  weir_compile(${name})
endfunction()

# Inside another project, only the libraries that it links are built.
if(NOT PROJECT_IS_TOP_LEVEL AND NOT WEIR_INSTALL)
  set(only_if_linked EXCLUDE_FROM_ALL)
endif()
foreach(layer runtime actors api)
  add_subdirectory(${layer} ${only_if_linked})
endforeach()

# The nodes of a cluster compare their build ids, and not every toolchain adds one by default.
target_link_options(weir_runtime INTERFACE LINKER:--build-id)

if(WEIR_INSTALL)
  include(packaging.cmake)
endif()
if(WEIR_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
elseif(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples EXCLUDE_FROM_ALL)
endif()
