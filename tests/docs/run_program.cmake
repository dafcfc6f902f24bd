# Runs PROGRAM in an empty FOLDER. It must succeed, and print exactly what the file EXPECTED holds.
cmake_minimum_required(VERSION 3.23)

file(REMOVE_RECURSE ${FOLDER})
file(MAKE_DIRECTORY ${FOLDER})
execute_process(COMMAND ${PROGRAM} WORKING_DIRECTORY ${FOLDER} OUTPUT_VARIABLE printed
                COMMAND_ERROR_IS_FATAL ANY)
file(READ ${EXPECTED} shown)
if(NOT printed STREQUAL shown)
  message("The page shows:\n${shown}\nThe program prints:\n${printed}")
  message(FATAL_ERROR "The outputs differ")
endif()
