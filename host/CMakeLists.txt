file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/host/(io|report)/")
add_library(smoothcut STATIC ${sources})
add_library(smoothcut::smoothcut ALIAS smoothcut)
target_include_directories(smoothcut PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(smoothcut PUBLIC cxx_std_20)
target_link_libraries(smoothcut PRIVATE
  smoothcut_cpu OpenMP::OpenMP_CXX $<BUILD_INTERFACE:Eigen3::Eigen> fmt::fmt ${CMAKE_DL_LIBS})

add_subdirectory(io)
add_subdirectory(io/columns)
add_subdirectory(report)
