function(add_skipped_test name)
  add_test(NAME ${name} COMMAND false)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 1)
endfunction()

if(NOT TARGET smoothcut_mpi)
  add_skipped_test("transports (need MPI)")
  return()
endif()

add_executable(communicator_tests communicator_test.cpp)
target_link_libraries(communicator_tests PRIVATE smoothcut smoothcut_cpu GTest::gtest)
target_compile_options(communicator_tests PRIVATE -O1)
add_dependencies(communicator_tests smoothcut_mpi)

# Each rank runs under what follows the named arguments, if anything does.
function(add_transport_test name ranks device transport)
  add_test(NAME transport_${name} COMMAND ${MPIEXEC_EXECUTABLE} --allow-run-as-root --oversubscribe
    --mca mpi_yield_when_idle 1 -n ${ranks} ${ARGN} $<TARGET_FILE:communicator_tests> ${device} ${transport})
  set_tests_properties(transport_${name} PROPERTIES TIMEOUT 300)
endfunction()

add_transport_test(mpi_alone 1 cpu MPI)
add_transport_test(mpi 4 cpu MPI)
if(NOT SMOOTHCUT_HAS_CUDA)
  return()
endif()

set(simulate ${PROJECT_SOURCE_DIR}/tools/simulate-gpu --build ${PROJECT_BINARY_DIR})
add_transport_test(shared_gpu 3 cuda "MPI through the host, as ranks share a GPU" ${simulate} --devices 2)
add_transport_test(without_nccl 2 auto "MPI through the host, as NCCL could not be loaded"
  ${simulate} --devices 2 --no-nccl)
if(NOT TARGET smoothcut_nccl)
  add_skipped_test("transport_nccl (needs NCCL)")
  return()
endif()
add_transport_test(nccl_alone 1 cuda NCCL ${simulate})
# The seeds make a stream that another waits for run as late as it may, and as early.
add_transport_test(nccl_late 3 cuda NCCL ${simulate} --devices 3 --seed 1)
add_transport_test(nccl_early 3 cuda NCCL ${simulate} --devices 4 --seed 2)
