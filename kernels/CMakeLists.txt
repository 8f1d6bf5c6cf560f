add_library(smoothcut_seam STATIC backend.cpp buffer.cpp)
target_link_libraries(smoothcut_seam PUBLIC smoothcut_flags)

file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
add_library(smoothcut_cpu STATIC ${cpu_sources})
target_link_libraries(smoothcut_cpu PUBLIC smoothcut_seam PRIVATE OpenMP::OpenMP_CXX)
# Without these, square roots and conditional expressions keep loops from being vectorised.
target_compile_options(smoothcut_cpu PRIVATE -fno-math-errno -fno-trapping-math -ffp-contract=fast)

if(SMOOTHCUT_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cu cuda/*.cpp)
  add_library(smoothcut_cuda MODULE ${cuda_sources})
  target_link_libraries(smoothcut_cuda PRIVATE smoothcut_seam CUDA::cudart_static CUDA::cublas)
  target_compile_options(smoothcut_cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
  # cuBLAS may come from the toolkit, or from NVIDIA's pip packages in the same site-packages.
  set(pip_libraries $ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib)
  set_target_properties(smoothcut_cuda PROPERTIES INSTALL_RPATH ${pip_libraries})
endif()

add_subdirectory(ranks)
