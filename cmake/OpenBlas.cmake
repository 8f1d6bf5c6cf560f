# Defines the target smoothcut_openblas, for this build and for programs that link the installed library.
if(TARGET smoothcut_openblas)
  return()
endif()

# OpenBLAS's OpenMP build shares our threads; the pthreads build would fight them for the cores.
find_library(SMOOTHCUT_OPENBLAS NAMES openblaso openblas PATH_SUFFIXES openblas-openmp REQUIRED)
find_library(SMOOTHCUT_STATIC_OPENBLAS NAMES libopenblaso.a libopenblas.a openblaso openblas
  PATH_SUFFIXES openblas-openmp REQUIRED)
find_path(SMOOTHCUT_CBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)
add_library(smoothcut_openblas INTERFACE IMPORTED)
target_include_directories(smoothcut_openblas INTERFACE ${SMOOTHCUT_CBLAS_INCLUDE})
# A program or a module that has the property SMOOTHCUT_OWN_BLAS takes a copy of its own.
target_link_libraries(smoothcut_openblas INTERFACE
  $<IF:$<BOOL:$<TARGET_PROPERTY:SMOOTHCUT_OWN_BLAS>>,${SMOOTHCUT_STATIC_OPENBLAS},${SMOOTHCUT_OPENBLAS}> OpenMP::OpenMP_CXX)
