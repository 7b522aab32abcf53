# Joins the page, its style and its scripts into one C string. CMake does it, so no program has to
# be built and run, and cross-compiling needs nothing more.
function(acceltap_embed_page target)
  set(here ${PROJECT_SOURCE_DIR}/tools/html)
  set(scripts text.js elements.js tables.js histograms.js lanes.js charts.js jobs.js page.js)
  list(TRANSFORM scripts PREPEND ${here}/)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${here}/page.css ${scripts})

  file(READ ${here}/page.css style)
  set(script "")
  foreach(path ${scripts})
    file(READ ${path} text)
    string(APPEND script "${text}")
  endforeach()
  configure_file(${here}/page.html page.html @ONLY)

  file(READ ${CMAKE_CURRENT_BINARY_DIR}/page.html bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1',\n" characters ${bytes})
  file(GENERATE OUTPUT page_template.c CONTENT "const char html_template[] = {${characters}0};\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_template.c)
endfunction()

acceltap_embed_page(analysis)
