set(libraries smoothcut::io smoothcut_flags fmt::fmt OpenMP::OpenMP_CXX)
add_executable(smoothcut_io_tests encoding_test.cpp round_trip_test.cpp model_file_test.cpp fuzz_model.cpp)
target_link_libraries(smoothcut_io_tests PRIVATE ${libraries} ZLIB::ZLIB GTest::gtest GTest::gtest_main ${SMOOTHCUT_RAPIDCHECK})
target_compile_options(smoothcut_io_tests PRIVATE -O0)
add_test(NAME io COMMAND smoothcut_io_tests)
set_tests_properties(io PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=500")

# Only compiled here. tools/fuzz links it with libFuzzer, which needs clang.
add_library(smoothcut_fuzz_readers OBJECT fuzz_readers.cpp)
target_link_libraries(smoothcut_fuzz_readers PRIVATE ${libraries})
target_compile_options(smoothcut_fuzz_readers PRIVATE -O0)
