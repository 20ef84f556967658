#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "access/pass.h"
#include "base/clock.h"
#include "server/resp/command_queue.h"
#include "server/resp/reply.h"
#include "server/resp/target.h"

namespace hotspring::resp {

// The release of Redis whose replies these follow. Clients choose their features by it.
inline constexpr std::string_view kRedisVersion = "7.2.0";

// What a connection remembers between commands.
struct Client {
  enum class Mode : std::uint8_t {
    direct,
    queuing,    // since MULTI
    refused,    // the same, but a command could not be queued, so EXEC will fail
    executing,  // since EXEC
    closing,
  };

  std::int64_t id = 0;
  Pass pass;
  Version version = Version::resp2;
  std::string name;
  std::string library;
  std::string library_version;
  Mode mode = Mode::direct;
  CommandQueue queue;  // a transaction, or a run of pipelined commands that wait for storage

  bool in_multi() const { return mode == Mode::queuing || mode == Mode::refused; }
};

// All that a command works with.
struct Call {
  Args args;
  Reply& reply;
  Client& client;
  const Limits& limits;
  const Clock& clock;
  std::span<const Target> targets;
  AttributeEdit* edit = nullptr;  // set for a write

  const Target& target() const { return targets.front(); }
};

struct Command {
  enum class Effect : std::uint8_t {
    none,
    control,  // runs at once, even after MULTI
    read,
    write,
  };

  // What it touches of a key that is a whole hash.
  enum class Fields : std::uint8_t {
    attributes,  // all of them
    visible,     // those that the access key may see
    one,         // that which follows the key
    listed,      // all that follow the key
    paired,      // the same, each with its value
  };

  std::string_view name;  // in lower case
  int arity;              // counts the name; -n is n or more
  // Appends one reply. If it fails, it has changed nothing.
  Result<void> (*run)(const Call&);
  Effect effect = Effect::none;
  KeyForm key_form = KeyForm::hash;
  std::size_t key_step = 0;              // from one key to the next, or 0 if there is only one
  Need (*special_need)(Args) = nullptr;  // where the effect does not say it

  Fields fields = Fields::attributes;

  constexpr Command touching(Fields touched) const {
    Command changed = *this;
    changed.fields = touched;
    return changed;
  }

  constexpr Command needing(Need (*rule)(Args)) const {
    Command changed = *this;
    changed.special_need = rule;
    return changed;
  }

  Need need(Args args) const {
    if (special_need != nullptr) return special_need(args);
    if (!has_keys()) return Need::any;
    return effect == Effect::read ? Need::read : Need::write;
  }

  // Visits the fields that it names of a key that is a whole hash. False if it touches them all.
  template <class Visit>
  bool for_each_field(Args args, const Visit& visit) const {
    if (fields == Fields::attributes || fields == Fields::visible) return false;
    const std::size_t end = fields == Fields::one ? 3 : args.size();
    for (std::size_t i = 2; i < end; i += fields == Fields::paired ? 2 : 1) visit(args[i]);
    return true;
  }

  bool has_keys() const { return effect == Effect::read || effect == Effect::write; }

  std::size_t count_keys(Args args) const {
    if (!has_keys()) return 0;
    return key_step == 0 ? 1 : (args.size() - 1) / key_step;
  }
};

template <Need kNeed>
Need always(Args /*args*/) {
  return kNeed;
}

std::span<const Command> read_commands();
std::span<const Command> write_commands();
std::span<const Command> expiry_commands();
std::span<const Command> connection_commands();
std::span<const Command> server_commands();
std::span<const Command> all_commands();

// In any letter case. Null if there is none.
const Command* command_named(std::string_view name);

// Fails if the name is unknown, or the number of arguments is wrong.
Result<const Command*> find_command(Args args);

// Resolves the command's keys into the start of `targets`, which only ever grows, and gives them.
// With `only`, it fails if the command names what that does not.
Result<std::span<Target>> resolve_keys(const Plan& plan, const Confinement* only,
                                       const Command& command, Args args,
                                       std::vector<Target>& targets);

// Readies `linked` for the linked features that a command sees of one of its keys, whose reading is
// set. Gives whether there are any.
bool want_linked(const Command& command, Args args, const Target& target, LinkedRead& linked);

// Fails if the reply that began at `start` has grown past limits.request.
Result<void> check_reply_size(const Call& call, std::size_t start);

// Whether an argument is the keyword, in any letter case.
bool is(std::string_view argument, std::string_view keyword);

// Redis's own words, which some clients look for.
std::unexpected<Error> wrong_arity(Args args);
std::unexpected<Error> syntax_error();
std::unexpected<Error> unknown_subcommand(Args args);

}  // namespace hotspring::resp
