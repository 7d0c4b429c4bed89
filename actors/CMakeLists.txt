weir_library(actors cluster engine supervision tasks)
target_link_libraries(weir_actors PUBLIC weir::runtime
                                  PRIVATE weir::wire fmt::fmt weir_system::caf_core weir_system::caf_io)

weir_library(caf bridge)
target_link_libraries(weir_caf PUBLIC weir::weir weir_system::caf_core)
# CAF 0.17 dereferences a null pointer to an empty tuple when it spawns a function without arguments. That is
# harmless, but aborts under the assertions that libstdc++ enables by default at -O0.
target_compile_definitions(weir_caf INTERFACE _GLIBCXX_NO_ASSERTIONS)
