find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
nanobind_add_module(smoothcut_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN smoothcut ${sources})
set_target_properties(smoothcut_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(smoothcut_python PRIVATE smoothcut::io smoothcut::report smoothcut_flags fmt::fmt OpenMP::OpenMP_CXX)

target_link_options(smoothcut_python PRIVATE LINKER:--exclude-libs,ALL)

# The package is one folder, in which the extension and the command both find the modules that they load.
set(package DESTINATION smoothcut COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS smoothcut_python smoothcut_cli ${SMOOTHCUT_MODULES} ${package})
install(DIRECTORY smoothcut/ ${package} PATTERN __pycache__ EXCLUDE)
install(FILES smoothcut_command.py DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
add_custom_target(smoothcut_package)
add_dependencies(smoothcut_package smoothcut_python smoothcut_cli ${SMOOTHCUT_MODULES})
