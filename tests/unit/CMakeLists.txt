# One CMocka program for each module. `unit_tests` builds them without the preloaded library.
find_library(CMOCKA_LIBRARY cmocka)
find_path(CMOCKA_INCLUDE cmocka.h)
if(NOT CMOCKA_LIBRARY OR NOT CMOCKA_INCLUDE)
  message(FATAL_ERROR "The unit tests need CMocka. On Debian or Ubuntu: apt-get install libcmocka-dev")
endif()

add_custom_target(unit_tests)
foreach(name allocations codec glob handle_map histogram names options out output_pattern record
    ring ring_spill ring_stress sort tally trace units words)
  add_executable(test_${name} ${name}.c)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(test_${name} SYSTEM PRIVATE ${CMOCKA_INCLUDE})
  target_link_libraries(test_${name} PRIVATE recording analysis hooks ${CMOCKA_LIBRARY} pthread m)
  add_test(NAME ${name} COMMAND test_${name})
  add_dependencies(unit_tests test_${name})
endforeach()
