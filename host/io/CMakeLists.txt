# Apart, so that a program which brings its own arrays needs no file-format libraries.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(smoothcut_io STATIC ${sources})
add_library(smoothcut::io ALIAS smoothcut_io)
target_link_libraries(smoothcut_io PUBLIC smoothcut PRIVATE smoothcut_flags OpenMP::OpenMP_CXX fmt::fmt PkgConfig::libzip)
