#include "server/resp/permissions.h"

#include "server/confined.h"

namespace hotspring::resp {
namespace {

constexpr std::string_view kWrongPassword = "the password is not a valid access key";

}  // namespace

Result<void> check_entity_of(const Confinement& only, std::string_view redis_key) {
  const std::string_view name = entity_and_rest(redis_key).first;
  return name.empty() ? Result<void>{} : only.check_entity(name);
}

Result<void> check_fields(const Confinement& only, const Command& command, Args args,
                          const Target& target) {
  using Fields = Command::Fields;
  const EntityPlan& entity = *target.owner.entity;
  if (!target.field.empty()) return check_value(only, entity, target.field);
  if (command.fields == Fields::visible) return {};
  if (command.fields == Fields::attributes) return only.check_all_attributes(entity.name);
  Result<void> allowed;
  command.for_each_field(args, [&](std::string_view name) {
    if (allowed) allowed = check_value(only, entity, name);
  });
  return allowed;
}

void refresh_keys(Client& client) {
  const Rights before = client.pass.caller().rights;
  client.pass.refresh();
  const Rights after = client.pass.caller().rights;
  const bool lost_scope = (before.read && !after.read) || (before.write && !after.write);
  if (lost_scope && client.mode == Client::Mode::queuing) {
    client.mode = Client::Mode::refused;
    client.queue.clear();
  }
}

Result<void> sign_in(Client& client, std::string_view secret) {
  if (client.pass.sign_in(secret)) return {};
  return fail(Code::unauthenticated, "{}", kWrongPassword);
}

std::string_view error_word(const Error& error) {
  if (error.code == Code::unauthenticated) {
    return error.message == kWrongPassword ? "WRONGPASS" : "NOAUTH";
  }
  if (error.code == Code::forbidden) return "NOPERM";
  // At TRYAGAIN, go-redis would send a whole pipeline again, though its end may have been let in.
  return error.code == Code::rate_limited ? "THROTTLED" : "ERR";
}

}  // namespace hotspring::resp
