acceltap_part(buffer clock.c lock.c name_blocks.c name_index.c names.c pages.c ring.c snapshot.c
              switches.c tally.c tally_fold.c tally_shares.c)
target_include_directories(buffer SYSTEM PRIVATE ${XXHASH_INCLUDE})
set_source_files_properties(clock.c lock.c name_blocks.c names.c ring.c
  PROPERTIES COMPILE_OPTIONS "${no_vector_registers}")
