#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "definitions/definitions.h"
#include "features/attributes/table_options.h"

namespace hotspring::cli {

inline constexpr std::string_view kDefaultConfig = "hotspring.yaml";

// The parameters of GET /v1/reports/calls.
struct ReportOptions {
  std::string grain = "hour";
  std::string from;
  std::string to;
  std::string side;
  std::string group_by;
  std::string consumer;
  std::string provider;
  std::string uri;
  std::string channel;
  std::vector<std::string> dimensions;  // each NAME=VALUE
  std::string format;
};

// The command line and its environment variables. Text that was not given is empty.
struct Options {
  std::string config{kDefaultConfig};
  bool names_config = false;
  std::string relative_to;
  bool isolated = false;
  std::string data = "./data";
  std::string now;  // a valid time; one without a zone follows the definitions
  std::string server;
  std::string access_key;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  StorageSettings storage;
  bool json = false;
  bool force = false;

  // serve
  std::string listen;
  std::string resp_listen;
  std::string otlp_listen;
  std::size_t threads = 0;  // 0 is one for each core

  // check
  std::string against;

  // trace, find, report
  std::string trace_id;  // or a business id
  bool keep = false;
  bool release = false;
  bool kept = false;
  ReportOptions report;

  // init, ingest
  std::string sample;
  std::string source;
  std::vector<std::string> paths;

  // load-attributes, which also has `paths`
  TableOptions table;

  // export, stats; also `out`, `entity`, `memory` and `threads`
  std::string at;
  std::string format = "parquet";
  std::string feature;
  std::string from;
  std::string to;

  // get, erase
  std::string entity;
  std::vector<std::string> key;
  std::string as_of;
  bool full_feature_names = false;

  // training-set, manifest; also `threads` and `full_feature_names`
  std::string features;
  std::string rows;
  std::string time_column;
  std::string time_format;
  std::string out;
  bool exclude_own_time = false;
  bool as_known = false;
  bool escape_formulas = false;
  bool await_rows = false;
  std::size_t memory = 0;           // 0 is a share of the machine's
  std::string manifest;             // with `events` and `entity`, in place of a store
  std::vector<std::string> events;  // also with `isolated`, and then for backtest and drift too
  std::string stage;

  // ddl hive; also `out` and `format`
  std::string database = "hotspring";
  std::string dialect = "hive";
  std::string table_name = "features";

  // retract; also `source`, `from` and `to`
  std::string where;
  bool dry_run = false;

  // backtest, drift; also `from` and `to`, and some of training-set's
  std::string decision;
  std::string label;
  std::string labels;
  std::string baseline_from;
  std::string baseline_to;

  // backup, restore
  std::string backup;
  bool verify_only = false;
  std::string erasures_from;

  // dead-letters; also `source`
  std::string reason;
  std::string cause;
  bool all = false;
  std::size_t limit = 0;  // 0 is all
  std::vector<std::string> ids;
};

}  // namespace hotspring::cli
