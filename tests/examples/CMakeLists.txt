file(GLOB expected_outputs CONFIGURE_DEPENDS expected/*.csv)
foreach(expected IN LISTS expected_outputs)
  cmake_path(GET expected STEM example)
  add_test(NAME example-${example} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:${example}>)
endforeach()

set(compiler ${CMAKE_CXX_COMPILER} -std=c++23 -w -I${WEIR_INCLUDE_DIR} -I${PROJECT_SOURCE_DIR}/api)
add_test(NAME doc-samples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-samples ${compiler})
add_test(NAME misuse COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../misuse/check ${compiler})
set_tests_properties(doc-samples misuse PROPERTIES LABELS compile-only)

# The CAF sample also runs, with the assertions that libstdc++ has by default at -O0.
file(READ ${PROJECT_SOURCE_DIR}/docs/async.md page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/async.md)
string(REGEX MATCH "[^`\n]*#include <iostream>[^`]*<weir/caf.hpp>[^`]*" sample "${page}")
file(CONFIGURE OUTPUT caf_sample.cpp CONTENT "@sample@" @ONLY)
weir_program(caf-sample ${CMAKE_CURRENT_BINARY_DIR}/caf_sample.cpp weir::caf)
target_compile_options(caf-sample PRIVATE -O0 -D_GLIBCXX_ASSERTIONS)
add_test(NAME caf-sample COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-caf-sample $<TARGET_FILE:caf-sample>)

if(WEIR_INSTALL)
  add_test(NAME installed COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-installed ${PROJECT_BINARY_DIR} -G ${CMAKE_GENERATOR})
  set_tests_properties(installed PROPERTIES LABELS compile-only)
endif()
