# All that reads traces, which the unit tests and fuzzers link too.
file(GLOB sources CONFIGURE_DEPENDS
  base/*.c cli/*.c compare/*.c export/*.c findings/*.c html/*.c input/*.c ranks/*.c replay/*.c
  sample/*.c stream/*.c summary/*.c symbols/*.c views/*.c)
acceltap_part(analysis ${sources})
target_include_directories(analysis SYSTEM PRIVATE ${DW_INCLUDE})
target_link_libraries(analysis PUBLIC options python dump ${DW_LIBRARY} ${ELF_LIBRARY} ${CMAKE_DL_LIBS}
  m pthread)
include(compare/known_functions.cmake)
include(html/embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS commands/*.c monitor/*.c run/*.c)
add_executable(acceltap ${sources})
target_link_libraries(acceltap PRIVATE analysis)
install(TARGETS acceltap RUNTIME DESTINATION bin)
include(package.cmake)

# The product needs no SDK; its demo is built where there is one.
if(OpenCL_FOUND)
  add_executable(acceltap-demo demo/demo.c)
  target_link_libraries(acceltap-demo PRIVATE OpenCL::OpenCL)
endif()
