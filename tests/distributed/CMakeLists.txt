# test-distributed runs as several processes, each with one thread.
set(sources cores.cpp gradients.cpp training.cpp world.cpp)
if(TARGET autodiff_simulator AND AUTODIFF_NCCL_INCLUDE_DIR)
  list(APPEND sources device.cpp)
endif()
if(TARGET autodiff_tagger)
  list(APPEND sources tagger.cpp)
endif()
autodiff_add_program(test-distributed SOURCES ${sources} LIBRARIES
  autodiff_test_support autodiff::mpi MPI::MPI_CXX
  $<TARGET_NAME_IF_EXISTS:autodiff_simulator> $<TARGET_NAME_IF_EXISTS:autodiff_tagger_internals>)

set(launch ${CMAKE_CURRENT_SOURCE_DIR}/launch)
set(program $<TARGET_FILE:test-distributed> --order decl)  # Catch2 3 would shuffle each rank apart
set(tests distributed-3)
add_test(NAME distributed-3 COMMAND ${launch} 3 ${program} "~[large]~[.]"
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
if(NOT AUTODIFF_SANITIZE)
  list(APPEND tests distributed-2)
  add_test(NAME distributed-2 COMMAND ${launch} 2 ${program}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
if(TARGET autodiff-tagger AND NOT AUTODIFF_SANITIZE)
  list(APPEND tests distributed-faults)
  add_test(NAME distributed-faults WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND bash tests/distributed/faults.sh
                   $<TARGET_FILE:autodiff-tagger> $<TARGET_FILE:test-distributed>)
endif()
set_tests_properties(${tests} PROPERTIES PROCESSORS 2 TIMEOUT 900
  ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE};OMP_NUM_THREADS=1")
