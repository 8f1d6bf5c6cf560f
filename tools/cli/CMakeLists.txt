file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(smoothcut_cli ${sources})
set_target_properties(smoothcut_cli PROPERTIES OUTPUT_NAME smoothcut)
target_link_libraries(smoothcut_cli PRIVATE smoothcut::io smoothcut::report smoothcut_flags
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json PkgConfig::nettle)
# Little here is hot, and CLI11 is slow to optimise.
target_compile_options(smoothcut_cli PRIVATE -O1)
