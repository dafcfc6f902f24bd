# A project outside the checkout, which uses an installed autodiff. tests/install/run copies it out,
# and puts beside it the programs that it shares with examples/ and tests/compatibility/.
cmake_minimum_required(VERSION 3.16)
project(outside LANGUAGES CXX)

set(COMPONENTS "" CACHE STRING "The components to ask for; each has a program here")
set(PROGRAMS training_loop CACHE STRING "The programs that need only the core")
set(VERSION 1.0 CACHE STRING "The version to ask for")

find_package(autodiff ${VERSION} REQUIRED COMPONENTS ${COMPONENTS})

foreach(program IN LISTS PROGRAMS)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE autodiff::autodiff)
endforeach()
foreach(component IN LISTS COMPONENTS)
  add_executable(use_${component} use_${component}.cpp)
  target_link_libraries(use_${component} PRIVATE autodiff::${component})
endforeach()
