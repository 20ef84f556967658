# One program for each layer of src/ that has C++ tests. `unit_tests` builds them all.
add_custom_target(unit_tests)

add_precompiled_headers(test_headers <gmock/gmock.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock)

# The program `name`_test, of the sources that follow.
function(add_unit_test name)
  add_executable(${name}_test EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${name}_test PROPERTIES UNITY_BUILD_MODE GROUP)
  target_include_directories(${name}_test PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  target_link_libraries(${name}_test PRIVATE GTest::gmock GTest::gtest_main)
  reuse_headers(${name}_test test_headers)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  # Abseil's headers poison a table's free slots, and its packaged library never unpoisons them.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ASAN_OPTIONS=allow_user_poisoning=0)
  add_dependencies(unit_tests ${name}_test)
endfunction()

function(add_layer_tests layer)
  find_sources(${layer})
  add_unit_test(${layer} ${sources})
  target_link_libraries(${layer}_test PRIVATE ${layer} ${ARGN})
endfunction()

add_layer_tests(base)
add_layer_tests(definitions)
add_layer_tests(access)
add_layer_tests(aggregate)
add_layer_tests(store RocksDB::rocksdb-shared)
add_layer_tests(lake Arrow::arrow_shared Parquet::parquet_shared)
add_layer_tests(features)
add_layer_tests(offline)
add_layer_tests(traces)
add_layer_tests(maintenance)
add_layer_tests(api Boost::json)

add_executable(cache_shell EXCLUDE_FROM_ALL cluster/cache_shell.cpp)
target_include_directories(cache_shell PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cache_shell PRIVATE store)
reuse_headers(cache_shell headers)
add_dependencies(unit_tests cache_shell)
add_subdirectory(faults)
add_subdirectory(fuzz)
