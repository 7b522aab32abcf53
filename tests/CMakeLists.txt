# The system tests compile their own hosts: see system/support/harness.py.
option(ACCELTAP_FUZZ "Build the libFuzzer targets; tests/fuzz/run gives the flags they need" OFF)

add_library(recording STATIC recording.c)
target_link_libraries(recording PUBLIC dump)

add_subdirectory(unit)
if(ACCELTAP_FUZZ)
  add_subdirectory(fuzz)
endif()
