if(NOT SMOOTHCUT_HAS_CUDA)
  add_test(NAME "simulated_gpu (needs the CUDA toolkit)" COMMAND false)
  set_tests_properties("simulated_gpu (needs the CUDA toolkit)" PROPERTIES SKIP_RETURN_CODE 1)
  return()
endif()

find_library(SMOOTHCUT_ZSTD zstd REQUIRED)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/simulator)
set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/simulator)
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
set(CMAKE_CUDA_ARCHITECTURES 90-virtual)
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)

file(GLOB sources CONFIGURE_DEPENDS simulator.cpp ptx/*.cpp machine/*.cpp instructions/*.cpp runtime/*.cpp)
add_library(simulated_gpu SHARED ${sources})
target_include_directories(simulated_gpu SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(simulated_gpu PRIVATE smoothcut_flags Eigen3::Eigen OpenMP::OpenMP_CXX ${SMOOTHCUT_ZSTD})
# The twins' own symbol version keeps them in use where a program links the real cuBLAS too.
target_link_options(simulated_gpu PRIVATE LINKER:--default-symver)
set_source_files_properties(runtime/blas.cpp PROPERTIES
  COMPILE_DEFINITIONS EIGEN_DONT_PARALLELIZE COMPILE_OPTIONS -Wno-maybe-uninitialized)
# It runs where it was built. Its loops over lanes must be vectorised, and round as each instruction says.
target_compile_options(simulated_gpu PRIVATE
  -O3 -march=native -fwrapv -fno-strict-aliasing -fno-math-errno -fno-trapping-math -ffp-contract=off
  $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mprefer-vector-width=512>)

add_library(simulated_redirect MODULE redirect.cpp)
target_link_options(simulated_redirect PRIVATE LINKER:--as-needed)

# The back end's own objects, linked against the twins. SOURCE stands in for the kernel file that REPLACED names.
function(add_simulated_module name)
  cmake_parse_arguments(PARSE_ARGV 1 with "" "REPLACED;SOURCE" "")
  add_library(${name} MODULE ${with_SOURCE} $<FILTER:$<TARGET_OBJECTS:smoothcut_cuda>,EXCLUDE,/${with_REPLACED}.o$>)
  target_link_libraries(${name} PRIVATE smoothcut_seam simulated_gpu)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  add_dependencies(${name} smoothcut_cuda simulated_redirect)
endfunction()
add_simulated_module(simulated_cuda)

if(TARGET smoothcut_nccl)
  target_sources(simulated_gpu PRIVATE nccl/nccl.cpp)
  target_include_directories(simulated_gpu SYSTEM PRIVATE ${SMOOTHCUT_NCCL_INCLUDE})
  add_library(simulated_nccl MODULE $<TARGET_OBJECTS:smoothcut_nccl>)
  target_link_libraries(simulated_nccl PRIVATE simulated_gpu)
  target_link_options(simulated_nccl PRIVATE LINKER:--no-undefined)
  add_dependencies(simulated_cuda simulated_nccl)
endif()

set(simulate ${PROJECT_SOURCE_DIR}/tools/simulate-gpu --build ${PROJECT_BINARY_DIR})
set(suite $<TARGET_FILE:smoothcut_tests>)
add_test(NAME simulated_suite COMMAND ${simulate} --small ${suite} --gtest_filter=*/emulated)

file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp tests/*.cu)
add_executable(simulator_tests ${test_sources})
target_link_libraries(simulator_tests PRIVATE smoothcut smoothcut_flags simulated_gpu GTest::gtest GTest::gtest_main)
target_compile_options(simulator_tests PRIVATE $<IF:$<COMPILE_LANGUAGE:CXX>,-O0,-Xcompiler=-O0>)
add_dependencies(simulator_tests simulated_cuda)
add_test(NAME simulator COMMAND ${simulate} $<TARGET_FILE:simulator_tests> --gtest_death_test_style=threadsafe)

# Code for Ampere does not wait for the kernel before it, so on Hopper too it must not be launched early.
file(CONFIGURE OUTPUT for_ampere.cu CONTENT "#include \"kernels/cuda/node_grams.cu\"\n")
add_simulated_module(for_ampere REPLACED node_grams.cu SOURCE ${CMAKE_CURRENT_BINARY_DIR}/for_ampere.cu)
set_target_properties(for_ampere PROPERTIES CUDA_ARCHITECTURES 80-virtual)
add_test(NAME for_ampere COMMAND ${simulate} --module for_ampere ${suite} --gtest_filter=Dense.Adds*/emulated)
set_tests_properties(for_ampere PROPERTIES PASS_REGULAR_EXPRESSION "PASSED  . [1-9]")

# Takes `original` out of a real kernel. The test passes only if the simulated GPU then reports `fault`.
function(add_mutant name file original replacement filter fault)
  set(source ${PROJECT_SOURCE_DIR}/kernels/cuda/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REPLACE "${original}" "${replacement}" mutated "${text}")
  if(mutated STREQUAL text)
    message(FATAL_ERROR "${file} no longer has the text that the mutant ${name} replaces")
  endif()
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "@mutated@" @ONLY)
  add_simulated_module(${name} REPLACED ${file} SOURCE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu)
  # Under a shell, since CTest fails whatever a signal ends.
  add_test(NAME ${name} COMMAND sh -c "\"$@\"; true" sh ${simulate} --small --module ${name} ${suite}
    --gtest_filter=${filter}/emulated)
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "simulated GPU: ${fault}")
endfunction()

set(race "(a race in|a read of) shared memory")
set(overrun "an access outside device memory")
add_mutant(mutant_sensor_barrier sensor_forward.cu "__syncthreads();  // reset * state" "// " Sensor.SweepIn* ${race})
add_mutant(mutant_gram_barrier node_grams.cu "__syncthreads();  // The tile is free" "// " Dense.Adds* ${race})
add_mutant(mutant_propagate_bound propagate.cu "if (item_index() >= threads()) return;" "" Propagate.* ${overrun})
add_mutant(mutant_assign_bound assign.cu "if (point < step.points.rows) {" "{" Assign.* ${overrun})
