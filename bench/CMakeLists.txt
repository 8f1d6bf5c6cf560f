find_package(benchmark REQUIRED)

add_executable(smoothcut_bench kernels.cpp)
target_link_libraries(smoothcut_bench PRIVATE smoothcut smoothcut_seam benchmark::benchmark Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX)
if(SMOOTHCUT_HAS_CUDA)
  target_sources(smoothcut_bench PRIVATE cusparse.cpp)
  target_link_libraries(smoothcut_bench PRIVATE CUDA::cusparse CUDA::cublas CUDA::cudart_static)
endif()
