#include "server/resp/batch.h"

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "engine/engine.h"
#include "server/resp/asked.h"
#include "server/resp/permissions.h"

namespace hotspring::resp {
namespace {

class Batch {
 public:
  Batch(Engine& engine, Client& client)
      : engine_(engine),
        client_(client),
        reader_(engine.reader()),
        only_(client.pass.caller().only),
        transaction_(client.mode == Client::Mode::executing),
        reply_(outcome_.replies, client.version) {}

  Task<BatchOutcome> run() {
    std::size_t taken = client_.queue.size();
    Result<void> done = co_await load();
    if (done) done = co_await answer_all(taken);
    if (done && edit_) done = co_await edit_->commit();
    if (!done) refuse_all(done.error(), taken);
    edit_.reset();
    client_.queue.pop(taken);
    client_.mode = Client::Mode::direct;
    co_return std::move(outcome_);
  }

 private:
  // The distinct entities that the commands name. A bad key is reported when its command runs.
  std::vector<EntityKey> find_entities() {
    std::vector<EntityKey> entities;
    CommandQueue::Cursor cursor(client_.queue);
    for (Args args = cursor.next(); !args.empty(); args = cursor.next()) {
      const Command& command = *command_named(args.front());
      const auto targets = resolve_keys(reader_->plan(), only_.get(), command, args, targets_);
      if (!targets) continue;
      outcome_.writes |= command.effect == Command::Effect::write;
      for (const Target& target : *targets) {
        const EntityKey& owner = target.owner;
        may_link_ |= !owner.entity->linked.empty();
        if (slots_.try_emplace({owner.entity, owner.key}, entities.size()).second) {
          entities.push_back(owner);
        }
      }
    }
    return entities;
  }

  // Fills `wanted_`, by slot.
  void find_wanted() {
    wanted_.resize(slots_.size());
    const auto keep = [this](std::string_view name) -> std::string_view {
      return names_.emplace_back(name);
    };
    CommandQueue::Cursor cursor(client_.queue);
    for (Args args = cursor.next(); !args.empty(); args = cursor.next()) {
      const Command& command = *command_named(args.front());
      const auto targets = resolve_keys(reader_->plan(), only_.get(), command, args, targets_);
      for (const Target& target : targets.value_or(std::span<Target>{})) {
        Wanted& wanted = wanted_[slots_.at({target.owner.entity, target.owner.key})];
        wanted.features.resize(target.owner.entity->features.size());
        want_fields(command, args, target, keep, wanted);
      }
    }
  }

  void ask(const EntityPlan& entity, std::string_view key, Wanted& wanted) {
    if (wanted_.empty()) find_wanted();
    const Wanted& named = wanted_[slots_.at({&entity, std::string(key)})];
    wanted.features = named.features;
    wanted.attributes = named.attributes;
    wanted.all_attributes |= named.all_attributes;
    if (!may_link_) return;
    // Any key's lookup may read this entity.
    for (const EntityPlan& each : reader_->plan().entities) {
      wanted.add_stored(each.linked_reads, entity);
    }
  }

  Task<Result<void>> load() {
    std::vector<EntityKey> entities = find_entities();
    const Asked asked = [this](const EntityPlan& entity, std::string_view key, Wanted& wanted) {
      ask(entity, key, wanted);
    };
    if (outcome_.writes) {
      HS_CO_LET(edit_, co_await engine_.edit(reader_, std::move(entities), asked));
      co_return {};
    }
    // Without a write, an entity that cannot be read fails only the commands that name it.
    reads_.reserve(entities.size());
    for (EntityKey& owner : entities)
      reads_.push_back({.entity = owner.entity, .key = std::move(owner.key), .asked = asked});
    co_await reader_->read_all(reads_);
    co_return {};
  }

  Result<std::span<Target>> find_targets(const Command& command, Args args) {
    HS_LET(const std::span<Target> targets,
           resolve_keys(reader_->plan(), only_.get(), command, args, targets_));
    for (Target& target : targets) {
      target.slot = slots_.at({target.owner.entity, target.owner.key});
      target.linked = nullptr;
      if (edit_) {
        target.reading = &edit_->reading(target.slot);
        continue;
      }
      const Result<Reading>& reading = reads_[target.slot].reading;
      if (!reading) return std::unexpected(reading.error());
      target.reading = &*reading;
    }
    return targets;
  }

  // Reads the linked features that the commands from `cursor` on see, up to the next write, since
  // a lookup sees the writes before it. Gives the number of commands that it has passed.
  Task<std::size_t> link(CommandQueue::Cursor cursor) {
    constexpr std::size_t kMostKeys = 1024;
    links_.clear();
    next_link_ = 0;
    std::vector<LinkedRead*> wanted;
    std::size_t passed = 0;
    for (Args args = cursor.next(); !args.empty() && links_.size() < kMostKeys;
         args = cursor.next()) {
      const Command& command = *command_named(args.front());
      ++passed;
      if (command.effect == Command::Effect::write) break;
      for (const Target& target : find_targets(command, args).value_or(std::span<Target>{})) {
        Link& each = links_.emplace_back(target);
        if (want_linked(command, args, each.target, each.read)) wanted.push_back(&each.read);
      }
    }
    const auto edited = [this](const EntityPlan& entity, std::string_view key,
                               Time /*at*/) -> const Reading* {
      const auto slot = edit_ ? slots_.find({&entity, std::string(key)}) : slots_.end();
      return slot != slots_.end() ? &edit_->reading(slot->second) : nullptr;
    };
    if (!wanted.empty()) {
      co_await reader_->workers().leave_event_loop();
      co_await LinkedRead::finish_all(*reader_, wanted, edited);
    }
    co_return passed;
  }

  Result<void> answer(Args args) {
    const Command& command = *command_named(args.front());
    HS_LET(const std::span<Target> targets, find_targets(command, args));
    if (may_link_ && command.effect != Command::Effect::write) {
      for (Target& target : targets) {
        const LinkedRead& read = links_[next_link_++].read;
        if (read.wants_any()) target.linked = &read;
      }
    }
    return command.run(
        {args, reply_, client_, limits(), engine_.backends().clock, targets, edit_.get()});
  }

  // Lowers `count` to the number of commands that were answered.
  Task<Result<void>> answer_all(std::size_t& count) {
    if (transaction_) reply_.array(count);
    CommandQueue::Cursor cursor(client_.queue);
    std::size_t linked = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t start = reply_.size();
      if (!transaction_ && start >= kStepOutput) {
        count = i;
        break;
      }
      if (start > max_transaction_reply()) {
        co_return fail(Code::limit_exceeded,
                       "the transaction was discarded, because its reply is more than {} times "
                       "limits.request ({} bytes)",
                       kReplyFactor, limits().request);
      }
      if (may_link_ && i == linked) linked += co_await link(cursor);
      if (const Result<void> done = answer(cursor.next())) {
        outcome_.tally.succeeded();
      } else {
        reply_.rewind(start);
        reply_.error(done.error().message,
                     done.error().code == Code::forbidden ? error_word(done.error()) : "ERR");
        outcome_.tally.failed(done.error().code);
      }
    }
    co_return {};
  }

  // Reads go too, because they may have seen writes that were not kept.
  void refuse_all(const Error& error, std::size_t count) {
    reply_.rewind(0);
    for (std::size_t i = 0; i < (transaction_ ? 1 : count); ++i) reply_.error(error.message);
    outcome_.tally = {};
    outcome_.tally.failed(error.code, count);
  }

  const Limits& limits() const { return reader_->plan().definitions.limits; }
  std::size_t max_transaction_reply() const {
    return std::max(kStepOutput, kReplyFactor * limits().request);
  }

  // Replies to reads are larger than their commands.
  static constexpr std::size_t kReplyFactor = 2;

  Engine& engine_;
  Client& client_;
  std::shared_ptr<Reader> reader_;
  std::shared_ptr<const Confinement> only_;  // an AUTH within a transaction does not change it
  bool transaction_;
  BatchOutcome outcome_;
  Reply reply_;

  std::vector<Target> targets_;
  absl::flat_hash_map<std::pair<const EntityPlan*, std::string>, std::size_t> slots_;
  std::vector<Wanted> wanted_;     // empty until an entity asks
  std::deque<std::string> names_;  // of its attributes
  // Entities are in one or the other, by their slots.
  std::unique_ptr<AttributeEdit> edit_;
  std::vector<EntityRead> reads_;

  struct Link {
    Target target;
    LinkedRead read;
  };
  bool may_link_ = false;
  std::deque<Link> links_;  // for each key of the commands that `link` last passed
  std::size_t next_link_ = 0;
};

}  // namespace

Task<BatchOutcome> run_queue(Engine& engine, Client& client) {
  Batch batch(engine, client);
  co_return co_await batch.run();
}

}  // namespace hotspring::resp
