if(NOT SMOOTHCUT_HAS_CUDA)
  add_test(NAME "simulated_gpu (needs the CUDA toolkit)" COMMAND false)
  set_tests_properties("simulated_gpu (needs the CUDA toolkit)" PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()

find_library(SMOOTHCUT_ZSTD zstd REQUIRED)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)

file(GLOB sources CONFIGURE_DEPENDS simulator.cpp ptx/*.cpp machine/*.cpp instructions/*.cpp runtime/*.cpp)
add_library(simulated_gpu SHARED ${sources})
target_include_directories(simulated_gpu SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(simulated_gpu PRIVATE smoothcut_flags Eigen3::Eigen OpenMP::OpenMP_CXX ${SMOOTHCUT_ZSTD})
set_source_files_properties(runtime/blas.cpp PROPERTIES
  COMPILE_DEFINITIONS EIGEN_DONT_PARALLELIZE COMPILE_OPTIONS -Wno-maybe-uninitialized)
# It runs where it was built. Its loops over lanes must be vectorised, and round as each instruction says.
target_compile_options(simulated_gpu PRIVATE
  -O3 -march=native -fwrapv -fno-strict-aliasing -fno-math-errno -fno-trapping-math -ffp-contract=off
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprefer-vector-width=512>)

add_library(simulated_redirect MODULE redirect.cpp)
target_link_options(simulated_redirect PRIVATE LINKER:--as-needed)

# The back end's own objects, linked against the twins. `source` stands in for the kernel file that `replaced` names.
function(add_simulated_module name)
  cmake_parse_arguments(PARSE_ARGV 1 with "" "REPLACED;SOURCE" "")
  add_library(${name} MODULE ${with_SOURCE} $<FILTER:$<TARGET_OBJECTS:smoothcut_cuda>,EXCLUDE,/${with_REPLACED}.o$>)
  target_link_libraries(${name} PRIVATE smoothcut_seam simulated_gpu)
  target_compile_options(${name} PRIVATE -lineinfo)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX CUDA_ARCHITECTURES 90-virtual)
  add_dependencies(${name} smoothcut_cuda simulated_redirect)
endfunction()
add_simulated_module(simulated_cuda)

set(simulate ${PROJECT_SOURCE_DIR}/tools/simulate-gpu --build ${PROJECT_BINARY_DIR})
add_test(NAME simulated_suite COMMAND ${simulate} --small $<TARGET_FILE:smoothcut_tests> --gtest_filter=*/emulated)
