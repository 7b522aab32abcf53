file(GLOB option_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS options/*.c)
acceltap_part(options ${option_sources})
target_link_libraries(options PUBLIC dump)

# The command reads Python's frames too.
file(GLOB python_sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS python/*.c)
acceltap_part(python ${python_sources})
target_link_libraries(python PUBLIC dump)

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c */*.c)
list(REMOVE_ITEM sources ${option_sources} ${python_sources})
add_library(acceltap_library SHARED ${sources} intercept/stubs.S call/${CMAKE_SYSTEM_PROCESSOR}.S)
set_target_properties(acceltap_library PROPERTIES
  OUTPUT_NAME acceltap C_VISIBILITY_PRESET hidden)
set_source_files_properties(base/slow_path.c base/stack_bounds.c call/allocated.c call/call.c
  call/call_rare.c call/filter.c call/getters.c call/timing.c call/unwound.c intercept/lazy.c
  intercept/service.c options/glob.c session/control.c stacks/autograd.c stacks/interpreter.c
  stacks/new_stack.c stacks/stacks.c
  PROPERTIES COMPILE_OPTIONS "${no_vector_registers}")
# These run before libc may be called, so the compiler must not turn their loops into its functions.
set_source_files_properties(loader/libc.c loader/module.c loader/next.c loader/sanitizer.c
  loader/slots.c loader/symbols.c PROPERTIES COMPILE_OPTIONS -ffreestanding)
target_include_directories(acceltap_library SYSTEM PRIVATE ${UNWIND_INCLUDE})
target_link_libraries(acceltap_library PRIVATE options python hooks dump ${CMAKE_DL_LIBS} pthread)
target_link_options(acceltap_library PRIVATE
  -Wl,--exclude-libs,ALL -Wl,-Bsymbolic -Wl,-z,now,-z,relro,-z,nodelete,-z,initfirst,-z,defs)
install(TARGETS acceltap_library LIBRARY DESTINATION lib)

configure_file(acceltap.h ${PROJECT_BINARY_DIR}/include/acceltap.h COPYONLY)
install(FILES acceltap.h DESTINATION include)
