find_package(Catch2 REQUIRED)

add_library(weir_test_support STATIC support/main.cpp support/scratch.cpp)
target_include_directories(weir_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(weir_test_support PUBLIC cxx_std_20)
# Tests take far longer to optimise than to run. The libraries under test keep their own flags.
target_compile_options(weir_test_support PUBLIC -O0)
target_link_libraries(weir_test_support PUBLIC Catch2::Catch2)

# weir_test(FOLDER LIBRARY...): the Catch2 program test-FOLDER from the sources in that folder.
function(weir_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(test-${folder} ${sources})
  target_link_libraries(test-${folder} PRIVATE weir_test_support ${ARGN})
  weir_compile(test-${folder})
  add_test(NAME ${folder} COMMAND test-${folder})
endfunction()

weir_test(runtime weir::runtime)
weir_test(files weir::weir)
weir_test(async weir::async weir::caf)
weir_program(weir-bench-async async/bench/lookups.cpp weir::async)
add_subdirectory(examples)
add_subdirectory(recovery)
weir_test(api weir::weir)
add_subdirectory(net)

add_executable(weir-bench bench/weir_bench.cpp bench/window_workloads.cpp bench/join_workloads.cpp)
target_link_libraries(weir-bench PRIVATE weir::weir fmt::fmt)
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  find_package(mimalloc REQUIRED)
  target_link_libraries(weir-bench PRIVATE mimalloc)
endif()
set_target_properties(weir-bench PROPERTIES UNITY_BUILD OFF)
weir_compile(weir-bench)
weir_program(weir-bench-limits bench/limits.cpp weir::weir)

find_package(Boost 1.81 REQUIRED CONFIG COMPONENTS json)
file(GLOB driver_sources CONFIGURE_DEPENDS conformance/driver/*.cpp)
add_executable(weir-conformance ${driver_sources})
target_link_libraries(weir-conformance PRIVATE weir::weir Boost::json)
weir_compile(weir-conformance)
# It holds every combination of window, function and evictor, and its cases are tiny.
target_compile_options(weir-conformance PRIVATE -O0)

set(check_stream ${CMAKE_CURRENT_SOURCE_DIR}/conformance/check-stream)
set(driver $<TARGET_FILE:weir-conformance>)
add_test(NAME stream-stepwise COMMAND ${check_stream} -- ${driver})
add_test(NAME stream-parallel COMMAND ${check_stream} --parallel -- ${driver} --threads 4)
add_test(NAME stream-restored COMMAND ${check_stream} -- ${driver} --restore-every-step)
add_test(NAME stream-departures COMMAND ${check_stream} --dir ${CMAKE_CURRENT_SOURCE_DIR}/conformance/departures -- ${driver})
weir_test(expressions weir::columns)
target_compile_definitions(test-expressions PRIVATE WEIR_FUNCTIONS_PAGE="${PROJECT_SOURCE_DIR}/docs/sql-functions.md")

find_package(SQLite3 REQUIRED)
weir_test(sql weir::sql SQLite::SQLite3)
if(TARGET weir)
  add_test(NAME sql-command COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/sql/command_test.py $<TARGET_FILE:weir>)
  set(sql_cases window-,expr-,error-,update-)
  set(WEIR_FLIGHTS_DIR "" CACHE PATH "The folder of flights.csv.gz and weather.csv.gz, for the SQL cases that read them")
  if(EXISTS ${WEIR_FLIGHTS_DIR}/flights.csv.gz)
    string(APPEND sql_cases ,flights-)
  endif()
  foreach(threads 1 4)
    add_test(NAME sql-conformance-${threads}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/conformance/check-sql --only ${sql_cases} --packed=${WEIR_FLIGHTS_DIR}
                     -- $<TARGET_FILE:weir> sql --format json --changelog --threads ${threads})
  endforeach()
endif()

# docs/sql.md has the commands. The libraries need -fsanitize=fuzzer-no-link, so it takes a build of its own.
option(WEIR_FUZZ "Build the libFuzzer target for the SQL front end (Clang only)" OFF)
if(WEIR_FUZZ)
  weir_program(fuzz-sql fuzz/sql_front_end.cpp weir::sql)
  target_link_options(fuzz-sql PRIVATE -fsanitize=fuzzer)
endif()

add_subdirectory(cluster)
