file(GLOB sources CONFIGURE_DEPENDS */*.c)
acceltap_part(dump ${sources})
target_include_directories(dump SYSTEM PUBLIC ${MSGPACK_INCLUDE} ${XXHASH_INCLUDE}
  ${IBERTY_INCLUDE})
target_link_libraries(dump PUBLIC buffer ${MSGPACK_LIBRARY} ${IBERTY_LIBRARY})
# See format/object_read.c.
target_link_options(dump INTERFACE -Wl,--wrap=msgpack_zone_malloc_expand)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # A prefetch for writing, which older processors ignore.
  set_source_files_properties(format/codec_unpack.c PROPERTIES COMPILE_OPTIONS -mprfchw)
endif()
