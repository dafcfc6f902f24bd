# The checks of the docs must report each fault of page.md, at its line.
cmake_minimum_required(VERSION 3.23)
set(docs ${CMAKE_CURRENT_LIST_DIR}/..)
set(page ${CMAKE_CURRENT_LIST_DIR}/page.md)
include(${docs}/extract.cmake)

function(expect_failure)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "COMMAND;SAYING")
  execute_process(COMMAND ${arg_COMMAND} RESULT_VARIABLE status ERROR_VARIABLE errors)
  foreach(pattern IN LISTS arg_SAYING)
    if(status EQUAL 0 OR NOT errors MATCHES "${pattern}")
      message(SEND_ERROR "Expected a failure with '${pattern}', but got status ${status}:\n${errors}")
    endif()
  endforeach()
endfunction()

extract_code(${FOLDER} program ${page})
file(WRITE ${FOLDER}/autodiff/autodiff.hpp "namespace autodiff {}\n")  # quicker than the real one

expect_failure(COMMAND ${COMPILER} -fsyntax-only -I${FOLDER} ${FOLDER}/fragments.cpp
  SAYING "page.md:7:[^\n]*misspelt" "page.md:13:[^\n]*indented" "page.md:16:[^\n]*label is not cpp"
         "page.md:20:[^\n]*no program")

execute_process(COMMAND ${COMPILER} ${FOLDER}/${program}.cpp -o ${FOLDER}/${program}
                COMMAND_ERROR_IS_FATAL ANY)
expect_failure(COMMAND ${CMAKE_COMMAND} -DPROGRAM=${FOLDER}/${program} -DFOLDER=${FOLDER}/run
                       -DEXPECTED=${FOLDER}/${program}.txt -P ${docs}/run_program.cmake
  SAYING "shows:\nshown\n\nThe program prints:\nprinted\n")

expect_failure(COMMAND ${CMAKE_COMMAND} -DPAGES=${page} -P ${docs}/check_links.cmake
  SAYING "page.md:3: no such file: lost.md" "page.md:3: no such heading: page.md#lost")
