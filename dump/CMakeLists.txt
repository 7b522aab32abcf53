acceltap_part(dump calls_csv.c codec.c files.c format.c live.c object_read.c object_write.c out.c
  profile_json.c results.c rows.c seal.c segments.c sort.c table.c totals.c trace.c trace_names.c
  trace_reconcile.c words.c writer.c)
target_include_directories(dump SYSTEM PUBLIC ${MSGPACK_INCLUDE} ${XXHASH_INCLUDE})
target_link_libraries(dump PUBLIC buffer ${MSGPACK_LIBRARY})
# See object_read.c.
target_link_options(dump INTERFACE -Wl,--wrap=msgpack_zone_malloc_expand)
