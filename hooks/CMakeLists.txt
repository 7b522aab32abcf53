file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
acceltap_part(hooks ${sources})
target_compile_options(hooks PRIVATE ${no_vector_registers})
# At -O2, gcc takes half a minute over its one long function.
set_source_files_properties(catalog.c PROPERTIES COMPILE_OPTIONS -O1)
target_link_libraries(hooks PUBLIC buffer)
