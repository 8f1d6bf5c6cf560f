# Apart, so that a program which brings its own arrays needs no file-format libraries.
file(GLOB sources CONFIGURE_DEPENDS *.cpp arrays/*.cpp cells/*.cpp text/*.cpp typed/*.cpp)
add_library(smoothcut_io STATIC ${sources})
add_library(smoothcut::io ALIAS smoothcut_io)
target_link_libraries(smoothcut_io PUBLIC smoothcut PRIVATE
  smoothcut_flags OpenMP::OpenMP_CXX fmt::fmt nlohmann_json::nlohmann_json PkgConfig::libzip ZLIB::ZLIB
  PkgConfig::libarchive PkgConfig::expat ${SMOOTHCUT_LIBCSV} ${SMOOTHCUT_UTF8PROC} ${CMAKE_DL_LIBS})

# Only these see every byte or every edge. The rest is quicker to compile than to optimise.
set(cold ${sources})
list(FILTER cold EXCLUDE REGEX "/(arrow_stream|columns|ids|join|matrix|npy|numbering|records|words)\\.cpp$")
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS -O1)

add_library(smoothcut_matlab MODULE matlab/module.cpp matlab/hdf5.cpp)
target_link_libraries(smoothcut_matlab PRIVATE smoothcut_flags ${SMOOTHCUT_MATIO} PkgConfig::hdf5)
add_dependencies(smoothcut_io smoothcut_matlab)

if(SMOOTHCUT_ARROW_LIBRARIES)
  add_library(smoothcut_arrow MODULE arrow/module.cpp)
  target_include_directories(smoothcut_arrow SYSTEM PRIVATE ${SMOOTHCUT_PYARROW}/include)
  target_link_libraries(smoothcut_arrow PRIVATE smoothcut_flags ${SMOOTHCUT_ARROW_LIBRARIES})
  target_compile_options(smoothcut_arrow PRIVATE -O1)
  # A wheel finds them in the pyarrow beside it, and any other installation where they were at the build.
  set_target_properties(smoothcut_arrow PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF
    INSTALL_RPATH $<IF:$<BOOL:${SKBUILD}>,$ORIGIN/../pyarrow,${SMOOTHCUT_PYARROW}>)
  add_dependencies(smoothcut_io smoothcut_arrow)
else()
  message(NOTICE "Smoothcut: building without Parquet and Arrow, which need SMOOTHCUT_PYARROW")
endif()
