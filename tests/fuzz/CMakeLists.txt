# Needs clang, and -fsanitize=fuzzer-no-link on the whole build: see `run`.
add_executable(fuzz_trace trace.c reading.c)
add_executable(fuzz_live live.c reading.c)
add_executable(fuzz_options options.c)
foreach(target fuzz_trace fuzz_live fuzz_options)
  target_link_libraries(${target} PRIVATE recording analysis -fsanitize=fuzzer)
endforeach()
foreach(target fuzz_trace fuzz_live)
  target_link_options(${target} PRIVATE -Wl,--wrap=dwarf_begin)
endforeach()

add_executable(fuzz_seeds seeds.c)
target_link_libraries(fuzz_seeds PRIVATE recording)

add_custom_target(fuzzers)
add_dependencies(fuzzers fuzz_trace fuzz_live fuzz_options fuzz_seeds)
