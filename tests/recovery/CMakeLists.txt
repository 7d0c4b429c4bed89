add_library(weir_test_pipelines STATIC pipelines.cpp)
target_link_libraries(weir_test_pipelines PUBLIC weir::weir)
target_compile_options(weir_test_pipelines PUBLIC -O0)
weir_compile(weir_test_pipelines)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(test-recovery ${tests} jobs.cpp simulator.cpp)
target_link_libraries(test-recovery PRIVATE weir_test_support weir_test_pipelines weir_system::caf_core)
target_compile_definitions(test-recovery PRIVATE WEIR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
weir_compile(test-recovery)
add_test(NAME recovery COMMAND test-recovery)

weir_program(weir-file-join file_join.cpp weir_test_pipelines)
add_test(NAME recovery-kills COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-kills --kills 15 $<TARGET_FILE:weir-file-join>)

weir_program(weir-bench-recovery bench_recovery.cpp weir::weir fmt::fmt)
weir_program(weir-soak soak.cpp weir_test_pipelines)
