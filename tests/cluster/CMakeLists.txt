add_executable(test-cluster fencing_test.cpp wire_test.cpp)
target_link_libraries(test-cluster PRIVATE weir_test_support weir::weir weir::wire weir::columns weir_system::caf_core)
weir_compile(test-cluster)
add_test(NAME cluster-parts COMMAND test-cluster)

weir_program(weir-cluster-job cluster_job.cpp weir::weir)
target_compile_options(weir-cluster-job PRIVATE -O0)

set(programs $<TARGET_FILE_DIR:weir-cluster-job>)
add_test(NAME cluster-nodes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-nodes ${programs})
add_test(NAME cluster-faults COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-faults ${programs})
add_test(NAME cluster-workloads COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-workloads --scale 0.002 --processes 3 ${programs})
