set(option_sources glob.c launcher.c options.c options_control.c output_pattern.c values.c)
acceltap_part(options ${option_sources})
target_link_libraries(options PUBLIC dump)

# The version script names each symbol version that a table exports. Its first version must be
# empty, because the loader gives callers without a version whatever that one holds.
foreach(table IN LISTS function_tables)
  file(STRINGS ${table} rows REGEX "EXPORTED\\(")
  string(REGEX MATCHALL "EXPORTED\\([^,]+, [^,]+" rows "${rows}")
  list(TRANSFORM rows REPLACE ".*, " "")
  list(APPEND versions ${rows})
endforeach()
list(REMOVE_DUPLICATES versions)
list(JOIN versions " {};\n" nodes)
set(version_script ${CMAKE_CURRENT_BINARY_DIR}/versions.map)
file(GENERATE OUTPUT ${version_script}
  CONTENT "ACCELTAP_EMPTY { local: acceltap_export_*; };\n${nodes} {};\n")

file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${option_sources})
add_library(acceltap_library SHARED ${sources} exports.S ${CMAKE_SYSTEM_PROCESSOR}.S)
set_target_properties(acceltap_library PROPERTIES
  OUTPUT_NAME acceltap C_VISIBILITY_PRESET hidden LINK_DEPENDS ${version_script})
set_source_files_properties(admission.c allocated.c backstage.c call.c call_rare.c control.c glob.c
  stacks.c timing.c window.c PROPERTIES COMPILE_OPTIONS "${no_vector_registers}")
set_source_files_properties(exports.S PROPERTIES OBJECT_DEPENDS "${function_tables}")
target_include_directories(acceltap_library SYSTEM PRIVATE ${UNWIND_INCLUDE})
target_link_libraries(acceltap_library PRIVATE options hooks dump ${CMAKE_DL_LIBS} pthread)
target_link_options(acceltap_library PRIVATE -Wl,--version-script=${version_script}
  -Wl,--exclude-libs,ALL -Wl,-Bsymbolic -Wl,-z,now,-z,relro,-z,nodelete,-z,initfirst,-z,defs)
install(TARGETS acceltap_library LIBRARY DESTINATION lib)

configure_file(acceltap.h ${PROJECT_BINARY_DIR}/include/acceltap.h COPYONLY)
install(FILES acceltap.h DESTINATION include)
