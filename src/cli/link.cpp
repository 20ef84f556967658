#include "cli/link.h"

#include "cli/command_log.h"
#include "cli/commands/commands.h"
#include "cli/folder_key.h"
#include "cli/holder.h"
#include "cli/instance.h"
#include "cli/output.h"
#include "cli/storage.h"

namespace hotspring::cli {

Result<Link> Link::open(const Options& options) { return reach(options, Opening::in_force); }
Result<Link> Link::open_as_found(const Options& options) {
  return reach(options, Opening::as_found);
}

Result<Link> Link::reach(const Options& options, Opening opening) {
  if (!options.server.empty()) return connect(options.server, given_credentials(options));
  // A server has its own definitions. Without one, a mistake must not leave a new folder behind.
  Result<Definitions> definitions = read_definitions(options, AuthSection::skip);
  if (!definitions && !DataFolder::exists(options.data))
    return std::unexpected(definitions.error());
  Holder holder;
  if (definitions && is_shared(definitions->storage)) {
    holder.url = find_replica(options.data, shared_name(definitions->storage)).value_or("");
  } else {
    HS_LET(holder, find_holder(options.data, print_note));
  }
  if (!holder.url.empty()) return connect(holder.url, credentials_for_holder(options));

  HS_TRY(definitions);
  // Only a replay needs the schema registry, and it says so if there is none.
  definitions->kafka =
      read_definitions(options, AuthSection::read, ModelFiles::skip).value_or(Definitions{}).kafka;
  Link link;
  HS_LET(link.instance_, Instance::open(options, *definitions, std::move(holder.folder), opening));
  return link;
}

Result<Link> Link::connect(const std::string& url, const http::Credentials& credentials) {
  Link link;
  link.url_ = url;
  link.credentials_ = credentials;
  HS_LET(link.client_, http::Client::create(url, credentials).transform_error(blame_usage));
  return link;
}

Result<Link> Link::duplicate() const {
  if (!instance_) return connect(url_, credentials_);
  Link link;
  link.instance_ = instance_;
  return link;
}

Result<std::string> Link::send(const http::Request& request) {
  if (instance_) return handle_command(instance_->router(), request).and_then(http::body_or_error);
  return client_->send(request).and_then(http::body_or_error);
}

Result<Json> Link::ask(const http::Request& request,
                       std::initializer_list<std::string_view> members) {
  HS_LET(const std::string body, send(request));
  return Json::parse(body, members);
}

Engine* Link::engine() const { return instance_ ? &instance_->engine() : nullptr; }

http::Credentials given_credentials(const Options& options) {
  return {options.access_key, {options.tls_ca, options.tls_cert, options.tls_key}};
}

void add_parameter(std::string& target, std::string_view name, std::string_view value) {
  if (value.empty()) return;
  target +=
      fmt::format("{}{}={}", target.contains('?') ? '&' : '?', name, http::percent_encode(value));
}

std::string entity_path(const Options& options) {
  std::string path = "/v1/entities/" + http::percent_encode(options.entity);
  for (const std::string& part : options.key) path += "/" + http::percent_encode(part);
  return path;
}

}  // namespace hotspring::cli
