# The system libraries that Weir links. The installed package reads this file too.
find_package(Threads REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(simdjson REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(OpenSSL REQUIRED)

# weir_find_library(NAME HEADER): the target weir_system::NAME, for a library with no CMake package.
function(weir_find_library name header)
  if(NOT TARGET weir_system::${name})
    find_path(WEIR_${name}_INCLUDE_DIR ${header} REQUIRED)
    find_library(WEIR_${name}_LIBRARY ${name} REQUIRED)
    add_library(weir_system::${name} UNKNOWN IMPORTED)
    set_target_properties(weir_system::${name} PROPERTIES
      IMPORTED_LOCATION ${WEIR_${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${WEIR_${name}_INCLUDE_DIR})
  endif()
endfunction()

weir_find_library(caf_core caf/all.hpp)
weir_find_library(caf_io caf/io/all.hpp)
weir_find_library(cctz cctz/time_zone.h)
weir_find_library(pcre2-8 pcre2.h)
weir_find_library(rdkafka librdkafka/rdkafka.h)
weir_find_library(re2 re2/re2.h)
weir_find_library(xxhash xxhash.h)
weir_find_library(z zlib.h)
weir_find_library(zstd zstd.h)
