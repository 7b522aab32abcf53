file(GLOB runtime_sources CONFIGURE_DEPENDS */*.c)
acceltap_part(hooks allocations.c catalog.c describe.c handle_map.c operator.c ${runtime_sources})
target_compile_options(hooks PRIVATE ${no_vector_registers})
target_link_libraries(hooks PUBLIC buffer)
