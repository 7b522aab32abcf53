file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
acceltap_part(hooks ${sources})
target_compile_options(hooks PRIVATE ${no_vector_registers})
target_link_libraries(hooks PUBLIC buffer)
