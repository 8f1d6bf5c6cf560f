# Sets SMOOTHCUT_HAS_CUDA, and enables the language if a toolkit is there.
set(SMOOTHCUT_HAS_CUDA OFF)
if(SMOOTHCUT_CUDA)
  find_package(CUDAToolkit 13.0 QUIET)
endif()
if(NOT SMOOTHCUT_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(NOTICE "Smoothcut: building without GPU support, which needs the CUDA toolkit, 13.0 or newer")
  return()
endif()

set(SMOOTHCUT_HAS_CUDA ON)
if(NOT CMAKE_CUDA_COMPILER)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES)
  # Machine code for Ampere, Ada and Hopper, and PTX for what comes after.
  set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
endif()
enable_language(CUDA)
# CMake before 3.25.2 does not know these.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
