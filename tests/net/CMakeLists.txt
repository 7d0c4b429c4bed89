weir_program(net-job job/main.cpp weir::kafka weir::postgres)
target_compile_options(net-job PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(test-net ${sources})
target_link_libraries(test-net PRIVATE weir_test_support weir::sql weir::kafka weir::tcp weir::postgres
                                       weir_system::rdkafka)
target_compile_definitions(test-net PRIVATE WEIR_NET_JOB="$<TARGET_FILE:net-job>")
add_dependencies(test-net net-job)
weir_compile(test-net)
add_test(NAME net COMMAND test-net)

add_executable(weir-bench-connectors ../bench/connectors_bench.cpp peers.cpp ../support/scratch.cpp)
target_include_directories(weir-bench-connectors PRIVATE ..)
target_link_libraries(weir-bench-connectors PRIVATE weir::weir weir::kafka weir::tcp weir_system::rdkafka fmt::fmt)
weir_compile(weir-bench-connectors)
