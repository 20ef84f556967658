add_precompiled_headers(headers)

# Each folder is one library, and links only to those declared before it.
function(add_layer name)
  find_sources(${name})
  list(FILTER sources EXCLUDE REGEX "/cli/(main|command_line|allocator|curl_trust)\\.cpp$")
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name} ${ARGN})
  reuse_headers(${name} headers)
endfunction()

add_layer(base
  PUBLIC fmt::fmt Threads::Threads absl::flat_hash_map absl::flat_hash_set absl::strings
  PRIVATE absl::time OpenSSL::SSL spdlog::spdlog)
add_layer(definitions PUBLIC base PRIVATE Boost::json utf8proc::utf8proc yaml-cpp::yaml-cpp)
add_layer(access PUBLIC definitions PRIVATE OpenSSL::Crypto)
add_layer(aggregate PUBLIC definitions)
add_subdirectory(store/hbase/thrift)
include(bridges.cmake)
add_bridge(cql_driver store/cassandra/driver driver)
add_bridge(hdfs_driver lake/hdfs/driver hdfs_driver)
add_layer(store
  PUBLIC base
  PRIVATE Boost::url cql_driver hbase_client hiredis::hiredis OpenSSL::SSL RocksDB::rocksdb-shared)
add_layer(lake
  PUBLIC definitions
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared simdjson::simdjson Boost::json Boost::url
          aws-cpp-sdk-s3 aws-cpp-sdk-core aws-crt-cpp CURL::libcurl hdfs_driver)
add_layer(events PUBLIC lake store)
add_layer(features PUBLIC events aggregate)
add_layer(offline PUBLIC features PRIVATE Arrow::arrow_shared Parquet::parquet_shared)
add_layer(traces PUBLIC aggregate store PRIVATE zstd::libzstd_shared)
add_layer(maintenance PUBLIC offline traces PRIVATE OpenSSL::Crypto)
add_layer(api
  PUBLIC maintenance access
  PRIVATE Boost::json Boost::url console prometheus-cpp::core simdjson::simdjson ZLIB::ZLIB
          ${NGHTTP2} OpenSSL::SSL ${RDKAFKA})
add_layer(cli PUBLIC api PRIVATE mimalloc simdjson::simdjson)

target_compile_definitions(base PUBLIC HOTSPRING_VERSION="${PROJECT_VERSION}")

add_executable(hotspring cli/main.cpp cli/command_line.cpp cli/allocator.cpp cli/curl_trust.cpp)
set_target_properties(hotspring PROPERTIES UNITY_BUILD OFF)
target_link_libraries(hotspring PRIVATE cli CLI11::CLI11 CURL::libcurl mimalloc)
reuse_headers(hotspring headers)
