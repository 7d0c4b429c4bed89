weir_library(runtime async batch checkpoint codec core graph join operator process sink source state task time window)
target_link_libraries(weir_runtime PUBLIC Boost::headers Threads::Threads
                                   PRIVATE fmt::fmt weir_system::cctz weir_system::xxhash)

weir_library(files files formats io storage)
target_link_libraries(weir_files PUBLIC weir::runtime
                                 PRIVATE fmt::fmt simdjson::simdjson weir_system::xxhash weir_system::z weir_system::zstd)

weir_library(regex regex)
target_link_libraries(weir_regex PUBLIC weir::runtime PRIVATE fmt::fmt ICU::uc weir_system::pcre2-8 weir_system::re2)

weir_library(columns aggregates columns expressions)
target_link_libraries(weir_columns PUBLIC weir::files
                                   PRIVATE weir::regex fmt::fmt ICU::uc OpenSSL::Crypto weir_system::cctz weir_system::re2)

weir_library(relational relational)
target_link_libraries(weir_relational PUBLIC weir::columns)

weir_library(remote remote)
target_link_libraries(weir_remote PUBLIC weir::files PRIVATE fmt::fmt)

weir_library(kafka kafka)
target_link_libraries(weir_kafka PUBLIC weir::remote PRIVATE weir::regex fmt::fmt weir_system::rdkafka)

weir_library(tcp tcp)
target_link_libraries(weir_tcp PUBLIC weir::remote)

weir_library(postgres postgres)
target_link_libraries(weir_postgres PUBLIC weir::remote PRIVATE fmt::fmt PostgreSQL::PostgreSQL)
# In a large unit GCC runs out of its budget for inlining, which these loops over every row depend on.
set_source_files_properties(relational/packing.cpp relational/window_aggregate.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

weir_library(wire wire)
target_link_libraries(weir_wire PUBLIC weir::files PRIVATE fmt::fmt OpenSSL::SSL)
set_source_files_properties(wire/job_outline.cpp PROPERTIES COMPILE_DEFINITIONS WEIR_VERSION="${PROJECT_VERSION}")
