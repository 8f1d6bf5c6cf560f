cmake_minimum_required(VERSION 3.22)
project(smoothcut VERSION 0.4.0 LANGUAGES CXX)

option(SMOOTHCUT_CUDA "Build the CUDA back end if a toolkit is found" ON)
option(SMOOTHCUT_TESTS "Build the tests and the benchmarks" OFF)
option(SMOOTHCUT_PYTHON "Build the Python package, which needs nanobind in the Python that is found" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The CUDA module is found beside the program that loads it.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# What is installed keeps finding the cuBLAS that it was built with.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake pads the run path with empty entries, which the loader reads as the working directory.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)

# What every target of this project is compiled with.
add_library(smoothcut_flags INTERFACE)
target_include_directories(smoothcut_flags INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_definitions(smoothcut_flags INTERFACE
  SMOOTHCUT_VERSION="${PROJECT_VERSION}" SMOOTHCUT_HAS_CUDA=$<IF:$<BOOL:${SMOOTHCUT_HAS_CUDA}>,true,false>)
target_compile_options(smoothcut_flags INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wno-missing-field-initializers -Wno-unknown-pragmas -Wno-psabi>)

add_subdirectory(kernels)
add_subdirectory(host)
add_subdirectory(tools/cli)
include(cmake/Install.cmake)

if(SMOOTHCUT_PYTHON)
  add_subdirectory(tools/python)
endif()

if(SMOOTHCUT_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
