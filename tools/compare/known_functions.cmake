# The names of all functions that the library can record, by which `check` tells one that was never
# called from a misspelt one. A row's name is its label if it has one.
set(names)
foreach(table IN LISTS function_tables)
  file(STRINGS ${table} rows REGEX "^[A-Z0-9_]+\\(")
  list(FILTER rows EXCLUDE REGEX "is_unrecorded")
  list(TRANSFORM rows REPLACE "^.*\\.label = (\"[^\"]+\").*$" "\\1")
  list(TRANSFORM rows REPLACE "^[A-Z0-9_]+\\(([^,]+),.*$" "\"\\1\"")
  list(APPEND names ${rows})
endforeach()
list(REMOVE_DUPLICATES names)
list(JOIN names ",\n" names)
set(source ${CMAKE_CURRENT_BINARY_DIR}/known_functions.c)
file(GENERATE OUTPUT ${source} CONTENT
  "#include \"tools/base/spelling.h\"\nconst char *const known_functions[] = {\n${names},\nNULL};\n")
target_sources(analysis PRIVATE ${source})
