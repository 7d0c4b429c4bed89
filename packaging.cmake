# The headers, the CMake package and the Debian package. weir_library installs the libraries.
include(CMakePackageConfigHelpers)

install(DIRECTORY runtime actors api DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/weir
        FILES_MATCHING PATTERN *.hpp REGEX /api/weir$ EXCLUDE)
install(DIRECTORY api/weir DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL PATTERN build EXCLUDE)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
write_basic_package_version_file(weir-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT weir NAMESPACE weir:: FILE weir-targets.cmake DESTINATION ${package_dir})
install(FILES weir-config.cmake dependencies.cmake ${PROJECT_BINARY_DIR}/weir-config-version.cmake
        DESTINATION ${package_dir})

# weir_bundle_runtime(SONAME): installs the compiler's copy of that library for the command, unless it is the
# system's. The loader maps one library per soname, so CAF, RE2 and ICU then use that copy too, and the process
# has one C++ runtime. Linking it statically would leave two, each with its own locales and exception state.
function(weir_bundle_runtime soname)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${soname}
                  OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  if(NOT IS_ABSOLUTE "${library}")
    return()
  endif()
  file(REAL_PATH ${library} library)
  if(library MATCHES "^(/usr)?/lib(64)?/")
    return()
  endif()
  set(directory ${CMAKE_INSTALL_LIBDIR}/weir)
  install(FILES ${library} DESTINATION ${directory} RENAME ${soname})
  install(CODE "
    if(CMAKE_INSTALL_DO_STRIP)
      set(copy \"${directory}/${soname}\")
      cmake_path(ABSOLUTE_PATH copy BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
      execute_process(COMMAND \"${CMAKE_STRIP}\" \"\$ENV{DESTDIR}\${copy}\" COMMAND_ERROR_IS_FATAL ANY)
    endif()")
  file(RELATIVE_PATH relative_directory ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/weir)
  # The loader needs /proc to expand $ORIGIN, which a chroot may lack, so the Debian package's path follows.
  cmake_path(ABSOLUTE_PATH directory BASE_DIRECTORY /usr OUTPUT_VARIABLE packaged_directory)
  set_target_properties(weir PROPERTIES INSTALL_RPATH "$ORIGIN/${relative_directory};${packaged_directory}")
endfunction()

if(PROJECT_IS_TOP_LEVEL)
  weir_bundle_runtime(libstdc++.so.6)
  weir_bundle_runtime(libgcc_s.so.1)

  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/dev libraries
                  OUTPUT_VARIABLE libraries OUTPUT_STRIP_TRAILING_WHITESPACE)
  string(REPLACE "\n" ", " CPACK_DEBIAN_PACKAGE_DEPENDS "${libraries}")
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Weir project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
