# All that reads traces, which the unit tests and fuzzers link too.
file(GLOB sources CONFIGURE_DEPENDS
  analysis/*.c compare/*.c export/*.c findings/*.c html/*.c sample/*.c symbols/*.c)
acceltap_part(analysis ${sources} command.c help.c inputs.c progress.c render.c units.c)
target_include_directories(analysis SYSTEM PRIVATE ${DW_INCLUDE})
target_link_libraries(analysis PUBLIC options dump ${DW_LIBRARY} ${ELF_LIBRARY} ${CMAKE_DL_LIBS}
  m pthread)
include(compare/known_functions.cmake)
include(html/embed.cmake)

file(GLOB sources CONFIGURE_DEPENDS monitor/*.c run/*.c)
add_executable(acceltap ${sources} main.c destination.c recovery.c
  check.c diff.c export.c monitor.c recover.c report.c run.c switch.c)
target_link_libraries(acceltap PRIVATE analysis)
install(TARGETS acceltap RUNTIME DESTINATION bin)
include(package.cmake)

# The product needs no SDK; its demo is built where there is one.
if(OpenCL_FOUND)
  add_executable(acceltap-demo demo/demo.c)
  target_link_libraries(acceltap-demo PRIVATE OpenCL::OpenCL)
endif()
