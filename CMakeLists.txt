cmake_minimum_required(VERSION 3.16)
project(acceltap VERSION 0.1.0 LANGUAGES C ASM)

option(ACCELTAP_TESTS "Build the tests and benchmarks" OFF)
option(ACCELTAP_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the installed layout: the command finds the library at ../lib.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE ACCELTAP_VERSION="${PROJECT_VERSION}")
set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wundef -Wvla
  -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wdouble-promotion
  -Wno-unused-parameter $<$<BOOL:${ACCELTAP_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings}>")

# For code that runs while the host's vector registers hold arguments or results.
set(no_vector_registers -mgeneral-regs-only)
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  list(APPEND no_vector_registers -fno-tree-loop-distribute-patterns)
endif()

# Linked statically, so that the library needs only libc and can be copied alone.
find_library(MSGPACK_LIBRARY NAMES libmsgpack-c.a libmsgpackc.a)
find_path(MSGPACK_INCLUDE msgpack.h)
find_path(XXHASH_INCLUDE xxhash.h)
find_library(IBERTY_LIBRARY libiberty.a)
find_path(IBERTY_INCLUDE libiberty/demangle.h)
foreach(found MSGPACK_LIBRARY MSGPACK_INCLUDE XXHASH_INCLUDE IBERTY_LIBRARY IBERTY_INCLUDE)
  if(NOT ${found})
    message(FATAL_ERROR "${found} was not found. acceltap needs static msgpack-c and libiberty, and "
      "xxhash.h. On Debian or Ubuntu: apt-get install libmsgpack-dev libiberty-dev libxxhash-dev")
  endif()
endforeach()

# The library opens libunwind only when it needs it, and the command alone links libdw.
find_path(UNWIND_INCLUDE libunwind.h)
find_path(DW_INCLUDE elfutils/libdw.h)
find_library(DW_LIBRARY dw)
find_library(ELF_LIBRARY elf)
foreach(found UNWIND_INCLUDE DW_INCLUDE DW_LIBRARY ELF_LIBRARY)
  if(NOT ${found})
    message(FATAL_ERROR "${found} was not found. acceltap needs libunwind.h and libdw. On Debian "
      "or Ubuntu: apt-get install libunwind-dev libdw-dev")
  endif()
endforeach()
find_package(OpenCL QUIET)

function(acceltap_part name)
  add_library(${name} STATIC ${ARGN})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()

# Each runtime's table of functions. Files are generated from them, so a change configures again.
file(GLOB function_tables CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/hooks/*/functions.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${function_tables})

add_subdirectory(buffer)
add_subdirectory(hooks)
add_subdirectory(dump)
add_subdirectory(preload)
add_subdirectory(tools)
if(ACCELTAP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
