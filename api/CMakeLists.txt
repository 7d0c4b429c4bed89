find_package(CLI11 REQUIRED)

weir_library(weir connectors files http job monitor streams testing windows)
target_link_libraries(weir_weir PUBLIC weir::actors weir::files
                                PRIVATE weir::wire fmt::fmt $<BUILD_INTERFACE:CLI11::CLI11>)

# A program that names one of these needs no other target.
foreach(connector kafka postgres tcp)
  target_link_libraries(weir_${connector} INTERFACE weir::weir)
endforeach()

# The monitor's page, as string literals.
file(GLOB page_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/monitor/page CONFIGURE_DEPENDS monitor/page/*)
foreach(name IN LISTS page_files)
  file(READ monitor/page/${name} text)
  string(APPEND page_literals "{\"${name}\", R\"page(${text})page\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS monitor/page/${name})
endforeach()
file(CONFIGURE OUTPUT ${WEIR_INCLUDE_DIR}/weir_page_files.inc CONTENT "@page_literals@" @ONLY)

weir_library(sql sql)
target_link_libraries(weir_sql PUBLIC weir::weir weir::relational
                               PRIVATE weir::kafka weir::postgres weir::tcp fmt::fmt weir_system::re2)
# Planning takes a fraction of a millisecond however it is compiled.
target_compile_options(weir_sql PRIVATE $<$<CONFIG:Release>:-O1>)

# Only the command needs a line editor, so users of the libraries do not.
if(PROJECT_IS_TOP_LEVEL)
  weir_find_library(edit histedit.h)
  file(GLOB command_sources CONFIGURE_DEPENDS command/*.cpp)
  add_executable(weir ${command_sources})
  target_link_libraries(weir PRIVATE weir::sql fmt::fmt weir_system::edit)
  target_compile_definitions(weir PRIVATE WEIR_VERSION="${PROJECT_VERSION}")
  target_compile_options(weir PRIVATE $<$<CONFIG:Release>:-O1>)
  weir_compile(weir)
  if(WEIR_INSTALL)
    install(TARGETS weir)
  endif()
endif()
weir_library(async async)
target_link_libraries(weir_async PUBLIC weir::weir)
