# Loaded into the program under test, so it stays plain in every build.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra;-Werror" LINK_OPTIONS "")
add_library(disk_shim MODULE EXCLUDE_FROM_ALL disk_shim.cpp)
set_target_properties(disk_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
add_dependencies(unit_tests disk_shim)
