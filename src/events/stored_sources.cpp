#include "events/stored_sources.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace hotspring {
namespace {

constexpr const char* kSourcesPartition = "sources";

std::vector<std::string> describe_versioning(const Source& source) {
  if (!source.versioning) return {};
  const auto& [debezium, version, changed, deleted] = *source.versioning;
  if (debezium) return {"debezium"};
  return {source.fields[*version].name, changed ? source.fields[*changed].name : "",
          deleted ? deleted->fingerprint() : ""};
}

// The key of the definitions in which they differ.
std::string_view changed_key(std::span<const std::string> was, std::span<const std::string> now) {
  if (was.size() == 1 || now.size() == 1) return "format";
  if (was.size() != now.size() || was[0] != now[0]) return "version";
  return was[1] != now[1] ? "changed" : "deleted";
}

StoredSource describe(const Source& source) {
  StoredSource described{.fields = source.stored_fields(),
                         .versioning = describe_versioning(source)};
  if (source.time) described.time.push_back(source.fields[*source.time].name);
  for (const std::size_t field : source.id) described.id.push_back(source.fields[field].name);
  return described;
}

std::string listed(const std::vector<std::string>& names) {
  return names.empty() ? "none" : fmt::format("'{}'", fmt::join(names, "', '"));
}

// Format 1 let a source have such a field. It can no longer be declared, and must not be taken for
// one of our columns.
bool has_reserved_name(const Field& field) {
  return field.name == kRecordColumn || field.name == "hs_retracted" ||
         field.name == "hs_retracted_id";
}

}  // namespace

Task<Result<StoredSources>> load_stored_sources(Store& store) {
  StoredSources stored;
  const Scan scan{Table::catalog, kSourcesPartition};
  HS_CO_TRY(co_await scan_all(store, scan, [&](Row& row) -> Result<void> {
    ByteReader reader(row.value);
    StoredSource& source = stored[row.clustering];
    source = {read_fields(reader), read_names(reader), read_names(reader)};
    if (!reader.at_end()) source.versioning = read_names(reader);
    if (source.versioning.empty()) std::erase_if(source.fields, has_reserved_name);
    if (!reader.ok()) return damaged(Table::catalog);
    return {};
  }));
  co_return stored;
}

std::optional<StoredSource> widened(const StoredSources& stored, const Source& source) {
  const auto found = stored.find(source.name);
  if (found == stored.end()) return describe(source);
  std::optional<StoredSource> wider;
  for (const Field& field : source.fields) {
    if (index_named(found->second.fields, field.name)) continue;
    if (!wider) wider = found->second;
    wider->fields.push_back(field);
  }
  return wider;
}

Mutation save_stored_source(std::string name, const StoredSource& source) {
  std::string value;
  put_fields(value, source.fields);
  put_names(value, source.time);
  put_names(value, source.id);
  if (!source.versioning.empty()) put_names(value, source.versioning);
  return {Table::catalog, kSourcesPartition, std::move(name), std::move(value)};
}

Result<void> check_compatible(const StoredSources& stored, const Source& source) {
  const auto found = stored.find(source.name);
  if (found == stored.end()) return {};
  const StoredSource& was = found->second;
  const StoredSource now = describe(source);
  for (const Field& field : now.fields) {
    const auto index = index_named(was.fields, field.name);
    if (!index || was.fields[*index].type == field.type) continue;
    const bool is_id = std::ranges::contains(was.id, field.name);
    if (!is_id && !std::ranges::contains(was.time, field.name)) continue;
    return fail(Code::invalid_definition,
                "field '{}' of source '{}' cannot change from {} to {}: as its '{}' it is part of "
                "the identity of stored events; keep its type, or declare a new source",
                field.name, source.name, type_name(was.fields[*index].type), type_name(field.type),
                is_id ? "id" : "time");
  }
  if (was.versioning != now.versioning) {
    return fail(Code::invalid_definition,
                "the '{}' of source '{}' cannot change: it says which of the stored events a read "
                "sees, and they were stored without it; declare a new source",
                changed_key(was.versioning, now.versioning), source.name);
  }
  for (const auto& [key, names] :
       {std::pair("time", &StoredSource::time), std::pair("id", &StoredSource::id)}) {
    if (was.*names == now.*names) continue;
    return fail(Code::invalid_definition,
                "the '{}' of source '{}' cannot change from {} to {}: it is part of the identity "
                "of stored events, which would count again if resent; declare a new source",
                key, source.name, listed(was.*names), listed(now.*names));
  }
  return {};
}

}  // namespace hotspring
