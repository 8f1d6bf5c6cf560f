find_package(GTest REQUIRED)
find_library(SMOOTHCUT_RAPIDCHECK rapidcheck REQUIRED)

add_library(smoothcut_test_libraries INTERFACE)
target_link_libraries(smoothcut_test_libraries INTERFACE
  smoothcut smoothcut_cpu fmt::fmt OpenMP::OpenMP_CXX GTest::gtest GTest::gtest_main)

# The suite that every back end runs. Each program below links it with the back ends that it has.
file(GLOB suite_sources CONFIGURE_DEPENDS oracle/*.cpp kernels/*.cpp stages/*.cpp)
add_library(smoothcut_suite OBJECT ${suite_sources} support/fixture.cpp support/thread_ranks.cpp)
target_link_libraries(smoothcut_suite PUBLIC smoothcut_test_libraries)

file(GLOB api_sources CONFIGURE_DEPENDS api/*.cpp)
add_executable(smoothcut_tests ${api_sources} support/real_backends.cpp)
target_link_libraries(smoothcut_tests PRIVATE smoothcut_suite smoothcut::report nlohmann_json::nlohmann_json
  ${SMOOTHCUT_RAPIDCHECK})
add_test(NAME suite COMMAND smoothcut_tests)
set_tests_properties(suite PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 PROCESSORS 2)

# The tests themselves are quick to run and slow to optimise.
set_source_files_properties(${suite_sources} ${api_sources} PROPERTIES COMPILE_OPTIONS -O0)
file(GLOB oracle_sources oracle/*.cpp)
set_source_files_properties(${oracle_sources} PROPERTIES COMPILE_OPTIONS -O3)

add_executable(dump_pass dump_pass.cpp)
target_link_libraries(dump_pass PRIVATE smoothcut::io smoothcut_cpu fmt::fmt OpenMP::OpenMP_CXX PkgConfig::libzip)

add_subdirectory(simulator)
add_subdirectory(io)
add_subdirectory(ranks)
