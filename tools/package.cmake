# What is installed beside the programs, and the packages that `cpack` makes of it all.

# The command writes its own man pages, so a cross build has none.
if(NOT CMAKE_CROSSCOMPILING)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man)
  foreach(command "" check diff export monitor recover report run start stop)
    string(REGEX REPLACE "-$" "" page "acceltap-${command}")
    add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/man/${page}.1 DEPENDS acceltap
      COMMAND acceltap ${command} --help=man > ${page}.1
      WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/man)
    list(APPEND pages ${PROJECT_BINARY_DIR}/man/${page}.1)
  endforeach()
  add_custom_target(man_pages ALL DEPENDS ${pages})
  install(FILES ${pages} DESTINATION share/man/man1)
endif()

install(FILES ../README.md ../CHANGELOG.md ../LICENSE DESTINATION share/doc/acceltap)
install(DIRECTORY ../docs DESTINATION share/doc/acceltap)

file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/acceltap.pc CONTENT [[
prefix=${pcfiledir}/../..

Name: acceltap
Description: Annotations for the acceltap profiler; there is nothing to link
Version: $<TARGET_PROPERTY:acceltap,RELEASE>
Cflags: -I${prefix}/include
]])
set_target_properties(acceltap PROPERTIES RELEASE ${PROJECT_VERSION})
install(FILES ${PROJECT_BINARY_DIR}/acceltap.pc DESTINATION share/pkgconfig)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Shows where a program's accelerator time went")
set(CPACK_PACKAGE_CONTACT "The acceltap project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libunwind8)
include(CPack)
