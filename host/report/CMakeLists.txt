# The page's sources become string literals in page_sources.hpp.
function(smoothcut_read_page_sources variable)
  set(joined "")
  foreach(name IN LISTS ARGN)
    file(READ page/${name} text)
    string(APPEND joined "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/${name})
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()
smoothcut_read_page_sources(html page.html)
smoothcut_read_page_sources(style page.css)
smoothcut_read_page_sources(script elements.js charts.js stored.js tsne.js map.js slides.js network.js
  tree.js cards.js opening.js details.js main.js)
configure_file(page_sources.hpp.in page_sources.hpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(smoothcut_report STATIC ${sources})
add_library(smoothcut::report ALIAS smoothcut_report)
target_include_directories(smoothcut_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(smoothcut_report PUBLIC smoothcut
  PRIVATE smoothcut_flags OpenMP::OpenMP_CXX fmt::fmt nlohmann_json::nlohmann_json)
# So that rounding and roots are instructions, not calls.
set_source_files_properties(sketch.cpp traits.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)
# These are not hot, and nlohmann-json is slow to optimise.
set_source_files_properties(summary.cpp report.cpp branches.cpp pictures.cpp findings.cpp wording.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
