#include "cli/program/command_line.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>

#include "cli/output.h"
#include "formats/format.h"

namespace hotspring::cli {
namespace {

// CLI11 reads "[a,b]", "{}", "%%" and "++" as its own syntax, and would so change a key or a path.
// Such words get a mark that no argument can hold, which each option takes off again.
constexpr char kMark = '\0';

// In reverse, as CLI11 takes them.
std::vector<std::string> marked_arguments(int argc, char** argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    std::string& word = words.emplace_back(argv[i]);
    if (word.find_first_of("[{%+") == 0) word.insert(word.begin(), kMark);
  }
  return words;
}

std::string unmarked(const std::string& word) {
  return word.substr(word.starts_with(kMark) ? 1 : 0);
}

// Makes --resp-listen also HOTSPRING_RESP_LISTEN.
CLI::Option* with_variable(CLI::Option* option) {
  std::string name = "HOTSPRING_" + option->get_lnames().front();
  for (char& letter : name) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return option->envname(name)->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void ignore_variables(CLI::App& app) {
  for (CLI::Option* option : app.get_options()) option->envname("");
  for (CLI::App* command : app.get_subcommands([](CLI::App*) { return true; })) {
    ignore_variables(*command);
  }
}

template <class T>
CLI::Option* add_option(CLI::App& app, const char* flags, const char* kind, T& value,
                        const std::string& help) {
  return with_variable(app.add_option(flags, value, help)->type_name(kind)->transform(unmarked));
}

template <class T>
void add_positional(CLI::App& app, const char* name, T& value, const char* help) {
  app.add_option(name, value, help)->required()->type_name("")->transform(unmarked);
}

void add_flag(CLI::App& app, const char* flag, bool& value, const char* help) {
  with_variable(app.add_flag(flag, value, help));
}

std::string refuse_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

void add_common_options(CLI::App& app, Options& options) {
  add_option(app, "-c,--config", "FILE", options.config, "The definitions")->capture_default_str();
  add_option(app, "--relative-to", "DIR", options.relative_to,
             "Where their relative paths start [their own]");
  app.add_flag("--isolated", options.isolated,
               "Use only the data folder, whatever the definitions and variables say");
  add_option(app, "--data", "DIR", options.data, "The data folder")->capture_default_str();
  add_option(app, "--now", "TIME", options.now, "Stop the clock at this time");
  add_flag(app, "--force", options.force, "Apply retention though --now is over a day ahead");
  add_option(app, "--server", "URL", options.server, "Work through this server");
  add_option(app, "--key", "KEY", options.access_key, "The access key to send to a server");
  add_option(app, "--tls-ca", "FILE", options.tls_ca, "The authorities to trust for --server");
  add_option(app, "--tls-cert", "FILE", options.tls_cert, "A certificate to show to --server");
  add_option(app, "--tls-key", "FILE", options.tls_key, "That certificate's key");
  add_flag(app, "--json", options.json, "Print results as JSON");
  add_option(app, "--hot", "URL", options.storage.hot, "Override storage.hot");
  add_option(app, "--warm", "DIR", options.storage.warm, "Override storage.warm");
  add_option(app, "--cold", "URI", options.storage.cold, "Override storage.cold");
  add_option(app, "--analytics", "URL", options.storage.analytics, "Override storage.analytics");
  add_option(app, "--search", "URL", options.storage.search, "Override storage.search");
}

void add_selection(CLI::App& command, Options& options) {
  add_option(command, "--features", "LIST", options.features,
             "A feature service, or view:feature references between commas");
  add_flag(command, "--full-feature-names", options.full_feature_names,
           "Name features view__feature");
}

void add_resources(CLI::App& command, Options& options) {
  add_option(command, "--memory", "SIZE", options.memory, "Such as 2GiB [a quarter of all]")
      ->transform(CLI::AsSizeValue(true).description(""));
  add_option(command, "--threads", "N", options.threads, "[one for each core]");
}

void add_escape_formulas(CLI::App& command, Options& options) {
  add_flag(command, "--escape-formulas", options.escape_formulas,
           "In CSV, put ' before text that a spreadsheet would run");
}

void add_events(CLI::App& command, Options& options) {
  command.add_option("--events", options.events, "A file of events to read in place; may repeat")
      ->type_name("SOURCE=FILE")
      ->allow_extra_args(false)
      ->group("Without a store");
}

void add_training_options(CLI::App& command, Options& options) {
  add_option(command, "--rows", "FILE", options.rows, "Parquet, CSV or Arrow, with keys and times")
      ->required();
  command.add_flag("--await-rows", options.await_rows,
                   "Say what --rows needs, and read it after a line of standard input");
  add_option(command, "--time-column", "NAME", options.time_column, "Each row's time")->required();
  add_selection(command, options);
  add_option(command, "--out", "FILE", options.out, "Ends in " + output_extensions())->required();
  add_flag(command, "--exclude-own-time", options.exclude_own_time,
           "Ignore events at exactly a row's time");
  add_flag(command, "--as-known", options.as_known,
           "Ignore events that arrived after a row's time");
  add_option(command, "--time-format", "FORMAT", options.time_format, "As a source's time_format");
  add_escape_formulas(command, options);
  add_resources(command, options);
  add_option(command, "--manifest", "FILE", options.manifest,
             "Use no store, but this output of `manifest`")
      ->group("Without a store");
  add_events(command, options);
  add_option(command, "--entity", "NAME", options.entity, "Add only this entity's columns")
      ->group("Without a store");
  add_option(command, "--stage", "NAME", options.stage, "Run one stage of a job on Spark")
      ->group("Without a store");
}

CLI::Validator is_hive_format() {
  std::vector<std::string> names;
  for (const Format& format : formats()) {
    if (format.write_for_hive != nullptr) names.emplace_back(format.name);
  }
  return CLI::IsMember(std::move(names));
}

void add_export_options(CLI::App& command, Options& options) {
  add_option(command, "--at", "TIME", options.at, "The time of the values [now]");
  add_option(command, "--out", "URI", options.out, "The table's folder or prefix")->required();
  add_option(command, "--format", "FORMAT", options.format, "[parquet]")->check(is_hive_format());
  add_resources(command, options);
}

void add_hive_options(CLI::App& command, Options& options) {
  add_option(command, "--database", "NAME", options.database, "[hotspring]");
  add_option(command, "--dialect", "NAME", options.dialect, "Who reads; hive2 is also for 3 [hive]")
      ->check(CLI::IsMember({"hive", "hive2", "spark"}));
  add_option(command, "--out", "URI", options.out, "Also declare what `export` writes there");
  add_option(command, "--format", "FORMAT", options.format, "That export's [parquet]")
      ->check(is_hive_format());
  add_option(command, "--table", "NAME", options.table_name, "That export's table [features]");
}

void add_stats_options(CLI::App& command, Options& options) {
  add_option(command, "--from", "DAY", options.from, "The first day [the last seven]");
  add_option(command, "--to", "DAY", options.to, "The day after the last");
  add_option(command, "--entity", "NAME", options.entity, "Only this entity's features");
  add_option(command, "--feature", "NAME", options.feature, "Only this feature or attribute");
  add_option(command, "--at", "TIME", options.at, "Scan the values at this time instead");
  add_resources(command, options);
}

void add_report_options(CLI::App& command, ReportOptions& report) {
  add_option(command, "--grain", "GRAIN", report.grain, "minute, hour, day, month or year")
      ->capture_default_str();
  add_option(command, "--from", "TIME", report.from, "Periods that start at this time or later");
  add_option(command, "--to", "TIME", report.to, "Periods that start before this time");
  add_option(command, "--side", "SIDE", report.side, "Whose spans count: consumer or [provider]");
  add_option(command, "--group-by", "LIST", report.group_by,
             "Any of consumer,provider,uri,channel, or attr.DIMENSION");
  add_option(command, "--consumer", "NAME", report.consumer, "Only calls from this service");
  add_option(command, "--provider", "NAME", report.provider, "Only calls to this service");
  add_option(command, "--uri", "URI", report.uri, "Only calls to this URI");
  add_option(command, "--channel", "NAME", report.channel, "Only calls from this channel");
  add_option(command, "--dimension", "NAME=VALUE", report.dimensions,
             "Only calls with this value of a dimension")
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  add_option(command, "--format", "FORMAT", report.format, "csv or json, instead of a table");
}

void add_table_options(CLI::App& command, Options& options) {
  TableOptions& table = options.table;
  add_positional(command, "PATH", options.paths, "Files, folders, URIs, or - for standard input");
  add_option(command, "--entity", "NAME", table.entity, "Whose features these are");
  // Its variable follows the first name: HOTSPRING_KEY is the access key.
  add_option(command, "--key-columns,--key", "LIST", table.key,
             "The key's columns [the join keys]");
  add_option(command, "--time-column", "NAME", table.time_column, "Each row's time [event_time]");
  add_option(command, "--at", "TIME", table.at, "One time for all rows");
  add_option(command, "--time-format", "FORMAT", table.time_format, "As a source's time_format");
  add_option(command, "--arrived-column", "NAME", table.arrived_column,
             "When each row became known [now]");
  add_option(command, "--ttl", "DURATION", table.ttl, "Values expire this long after their time");
  add_option(command, "--columns", "LIST", table.columns, "The features to load [all]");
  add_option(command, "--types", "LIST", table.types, "Such as zip=string,score=float64");
}

void add_serve_options(CLI::App& server, Options& options) {
  add_option(server, "--listen", "ADDR", options.listen, "HTTP's address [127.0.0.1:8080]");
  add_option(server, "--resp-listen", "ADDR", options.resp_listen, "The Redis protocol's address");
  add_option(server, "--otlp-listen", "ADDR", options.otlp_listen, "OTLP over gRPC's address");
  add_option(server, "--threads", "N", options.threads, "Event loops [one for each core]");
}

void add_letter_filters(CLI::App& letters, Options& options) {
  add_option(letters, "--limit", "N", options.limit, "List only so many");
  add_option(letters, "--source", "NAME", options.source, "Only this source's");
  add_option(letters, "--reason", "TEXT", options.reason, "Only those whose reason has this text");
  add_option(letters, "--cause", "TEXT", options.cause, "Only those of this cause");
}

void add_retraction_options(CLI::App& command, Options& options) {
  add_positional(command, "SOURCE", options.source, "A source of the definitions");
  add_option(command, "--from", "TIME", options.from, "Events at this time or later")->required();
  add_option(command, "--to", "TIME", options.to, "Events before this time")->required();
  add_option(command, "--where", "CONDITION", options.where, "Only those for which this holds")
      ->check(refuse_empty);
  add_flag(command, "--dry-run", options.dry_run, "Count them, and retract nothing");
}

void add_decision_range(CLI::App& command, Options& options) {
  command.add_option("NAME", options.decision, "A decision of the definitions")
      ->required()
      ->type_name("")
      ->transform(unmarked)
      ->check(refuse_empty);
  add_option(command, "--from", "TIME", options.from, "The start of the range")->required();
  add_option(command, "--to", "TIME", options.to, "Its end, which is not included")->required();
  add_events(command, options);
}

void add_backtest_options(CLI::App& command, Options& options) {
  add_decision_range(command, options);
  add_flag(command, "--as-known", options.as_known,
           "Read only what had arrived when each event was decided");
  CLI::Option* const label =
      add_option(command, "--label", "CONDITION", options.label, "Which events are positive")
          ->check(refuse_empty);
  add_option(command, "--labels", "FILE", options.labels, "The ids of the positive events")
      ->check(refuse_empty)
      ->excludes(label);
  add_option(command, "--out", "FILE", options.out,
             "Each event's outcome; ends in " + output_extensions())
      ->check(refuse_empty);
  add_escape_formulas(command, options);
  add_resources(command, options);
}

void add_drift_options(CLI::App& command, Options& options) {
  add_decision_range(command, options);
  add_option(command, "--baseline-from", "TIME", options.baseline_from,
             "The start of the range to compare with")
      ->required();
  add_option(command, "--baseline-to", "TIME", options.baseline_to, "Its end")->required();
}

void add_key(CLI::App& command, Options& options) {
  add_positional(command, "ENTITY", options.entity, "An entity of the definitions");
  add_positional(command, "KEY", options.key, "Its key: one word for each join key");
}

// Adds a subcommand, which becomes `chosen` if the command line names it.
struct CommandAdder {
  Command& chosen;

  CLI::App& operator()(CLI::App& parent, const char* name, Command run, const char* help) const {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.preparse_callback([&slot = chosen, run](std::size_t) { slot = run; });
    return command;
  }
};

void add_everyday_commands(CLI::App& app, Options& options, const CommandAdder& add) {
  add_serve_options(add(app, "serve", serve, "Serve HTTP, the Redis protocol and gRPC"), options);

  CLI::App& tracer = add(app, "trace", show_trace, "Show a trace as a tree");
  add_positional(tracer, "ID", options.trace_id, "Its id, in hex");
  // No variable sets these two, so that a command that only shows cannot come to change things.
  CLI::Option* const keep = tracer.add_flag("--keep", options.keep, "Keep it past traces.keep");
  tracer.add_flag("--release", options.release, "Stop keeping it")->excludes(keep);
  CLI::App& finder = add(app, "find", find_traces, "Find traces by a business id");
  finder
      .add_option("ID", options.trace_id, "A value of an attribute in traces.index, or a trace id")
      ->type_name("")
      ->transform(unmarked);
  add_flag(finder, "--kept", options.kept, "List the kept traces instead");
  add_report_options(add(app, "report", show_report, "Report on calls between services"),
                     options.report);

  add_positional(add(app, "init", init, "Draft definitions from a sample of events"), "FILE",
                 options.sample, "A file, a folder, a URI, or - for standard input");
  add_option(add(app, "check", check, "Validate the definitions, and say what a change will do"),
             "--against", "FILE", options.against,
             "Compare with these definitions, and use no store");
  add(app, "schema", print_schema, "Print a JSON Schema of the definitions, for editors");

  CLI::App& loader = add(app, "ingest", ingest, "Load events from files");
  add_positional(loader, "SOURCE", options.source, "A source of the definitions");
  add_positional(loader, "PATH", options.paths, "Files, folders, URIs, or - for standard input");

  add_table_options(
      add(app, "load-attributes", load_attributes, "Load batch features as attributes"), options);

  CLI::App& getter = add(app, "get", get, "Show an entity's features and attributes");
  add_key(getter, options);
  add_option(getter, "--as-of", "TIME", options.as_of, "Read as of this time");
  add_flag(getter, "--full-feature-names", options.full_feature_names,
           "Name features view__feature");

  add_training_options(
      add(app, "training-set", training_set, "Add to each row its features as of its time"),
      options);
  add_selection(add(app, "manifest", manifest, "Print what it takes to compute features elsewhere"),
                options);
  add_export_options(
      add(app, "export", export_values, "Write every entity's values as a Hive table"), options);
  add_stats_options(add(app, "stats", stats, "Show each feature's statistics by day"), options);
  add_backtest_options(add(app, "backtest", backtest, "Try a decision on stored events"), options);
  add_drift_options(add(app, "drift", drift, "Compare a decision's recorded values"), options);
}

void add_operations(CLI::App& app, Options& options, const CommandAdder& add) {
  add(app, "maintain", maintain, "Archive, backfill, move between tiers and expire, now");
  add_key(add(app, "erase", erase, "Erase an entity's events, attributes and dead letters"),
          options);
  add_retraction_options(add(app, "retract", retract, "Take back a source's events of some time"),
                         options);

  add_positional(add(app, "backup", backup, "Copy the store, also while it serves"), "BACKUP",
                 options.backup, "A new or empty folder, or a URI");
  CLI::App& restorer = add(app, "restore", restore, "Check a backup, and make a store of it");
  add_positional(restorer, "BACKUP", options.backup, "Its folder or URI");
  add_flag(restorer, "--verify-only", options.verify_only, "Check it, and restore nothing");
  add_option(restorer, "--erasures-from", "URL", options.erasures_from,
             "Also take the erasures of this server or shared store");

  CLI::App& analytics = *app.add_subcommand("analytics", "Fill ClickHouse's tables");
  analytics.require_subcommand(1);
  add(analytics, "feed", feed_analytics, "Send what they lack, now");
  add(analytics, "rebuild", rebuild_analytics, "Send everything again");
  CLI::App& search = *app.add_subcommand("search", "Fill Elasticsearch or OpenSearch with calls");
  search.require_subcommand(1);
  add(search, "feed", feed_search, "Send the calls that it lacks, now");
  add(search, "rebuild", rebuild_search, "Delete the indexes, and send every call again");
  add(app, "takeover", takeover, "Make this data centre the active one of a Cassandra keyspace");

  CLI::App& ddl = *app.add_subcommand("ddl", "Print the statements that create a store's tables");
  ddl.require_subcommand(1);
  add(ddl, "cql", ddl_cql, "For Cassandra or ScyllaDB");
  add_hive_options(add(ddl, "hive", ddl_hive, "For Hive or Spark, over cold files and exports"),
                   options);

  CLI::App& letters =
      add(app, "dead-letters", list_letters, "List, replay or discard rejected events");
  letters.require_subcommand(0, 1);
  add_letter_filters(letters, options);
  add(letters, "list", list_letters, "List them, newest first (the default)");
  add(letters, "causes", list_letter_causes, "Count them by cause");
  add(letters, "replay", replay_letters, "Try them again, and remove those that pass");
  CLI::App& discard = add(letters, "discard", discard_letters, "Remove some for good");
  discard.add_option("ID", options.ids, "As the list shows them")->type_name("");
  discard.add_flag("--all", options.all, "Every letter");
}

}  // namespace

std::expected<Invocation, Exit> read_command_line(int argc, char** argv) {
  CLI::App app("Hotspring, a real-time feature store", "hotspring");
  app.set_version_flag("--version", "hotspring " HOTSPRING_VERSION);
  app.require_subcommand(0, 1);
  app.fallthrough();
  Invocation asked;
  add_common_options(app, asked.options);
  add_everyday_commands(app, asked.options, {asked.command});
  add_operations(app, asked.options, {asked.command});
  std::vector<std::string> words = marked_arguments(argc, argv);
  if (std::ranges::contains(words, "--isolated")) ignore_variables(app);
  try {
    app.parse(std::move(words));
  } catch (const CLI::Success& success) {
    return std::unexpected(static_cast<Exit>(app.exit(success)));
  } catch (const CLI::ParseError& error) {
    print_error(fmt::format("{}\nSee `hotspring --help`.", error.what()));
    return std::unexpected(Exit::misused);
  }
  asked.options.names_config = app.count("--config") > 0;
  if (asked.command != nullptr) return asked;
  std::fputs(app.help().c_str(), stderr);
  return std::unexpected(Exit::misused);
}

}  // namespace hotspring::cli
