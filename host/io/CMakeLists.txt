# Apart, so that a program which brings its own arrays needs no file-format libraries.
file(GLOB sources CONFIGURE_DEPENDS *.cpp arrays/*.cpp text/*.cpp)
add_library(smoothcut_io STATIC ${sources})
add_library(smoothcut::io ALIAS smoothcut_io)
target_link_libraries(smoothcut_io PUBLIC smoothcut PRIVATE
  smoothcut_flags OpenMP::OpenMP_CXX fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libzip ZLIB::ZLIB
  ${SMOOTHCUT_LIBCSV} ${SMOOTHCUT_UTF8PROC} ${CMAKE_DL_LIBS})

# Only these see every byte or every edge. The rest is quicker to compile than to optimise.
set(cold ${sources})
list(FILTER cold EXCLUDE REGEX "/(columns|ids|join|matrix|npy|numbering|records|words)\\.cpp$")
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS -O1)

add_library(smoothcut_matlab MODULE matlab/module.cpp)
target_link_libraries(smoothcut_matlab PRIVATE smoothcut_flags ${SMOOTHCUT_MATIO})
add_dependencies(smoothcut_io smoothcut_matlab)
