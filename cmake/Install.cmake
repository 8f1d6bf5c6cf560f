# `cmake --install` puts the command, the headers and the CMake package under a prefix.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# What is loaded on demand, of what this build has.
set(SMOOTHCUT_MODULES "")
foreach(module smoothcut_cuda smoothcut_matlab smoothcut_arrow smoothcut_mpi smoothcut_nccl)
  if(TARGET ${module})
    list(APPEND SMOOTHCUT_MODULES ${module})
  endif()
endforeach()
set(module_folder ${CMAKE_INSTALL_LIBDIR}/smoothcut)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/smoothcut)

install(TARGETS ${SMOOTHCUT_MODULES} DESTINATION ${module_folder})
install(TARGETS smoothcut_cli)
add_dependencies(smoothcut_cli ${SMOOTHCUT_MODULES})
file(RELATIVE_PATH command_to_modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/smoothcut)
set_target_properties(smoothcut_cli PROPERTIES INSTALL_RPATH $ORIGIN/${command_to_modules})
install(DIRECTORY include/smoothcut TYPE INCLUDE)

# The readers are a set of their own, so that a program which brings its arrays needs no file-format libraries.
foreach(name io report cpu seam flags)
  set_target_properties(smoothcut_${name} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS smoothcut smoothcut_report smoothcut_cpu smoothcut_seam smoothcut_flags EXPORT smoothcut-core
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS smoothcut_io EXPORT smoothcut-io)
install(EXPORT smoothcut-core NAMESPACE smoothcut:: DESTINATION ${package_folder})
install(EXPORT smoothcut-io NAMESPACE smoothcut:: DESTINATION ${package_folder})

configure_package_config_file(cmake/smoothcut-config.cmake.in smoothcut-config.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS module_folder)
write_basic_package_version_file(smoothcut-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/smoothcut-config.cmake ${PROJECT_BINARY_DIR}/smoothcut-config-version.cmake
  DESTINATION ${package_folder})
