find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)

# OpenBLAS's OpenMP build shares our threads; the pthreads build would fight them for the cores.
find_library(SMOOTHCUT_OPENBLAS NAMES openblaso openblas PATH_SUFFIXES openblas-openmp REQUIRED)
find_path(SMOOTHCUT_CBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)
add_library(smoothcut_openblas UNKNOWN IMPORTED)
set_target_properties(smoothcut_openblas PROPERTIES
  IMPORTED_LOCATION ${SMOOTHCUT_OPENBLAS} INTERFACE_INCLUDE_DIRECTORIES ${SMOOTHCUT_CBLAS_INCLUDE})
