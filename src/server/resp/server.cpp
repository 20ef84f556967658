#include "server/resp/server.h"

#include <absl/strings/match.h>

#include <atomic>

#include "engine/engine.h"
#include "server/resp/asked.h"
#include "server/resp/batch.h"
#include "server/resp/lookahead.h"
#include "server/resp/permissions.h"
#include "server/status.h"

namespace hotspring::resp {
namespace {

using Mode = Client::Mode;

// Many clients send a whole pipeline before they read, so its replies must fit.
constexpr std::size_t kMaxUnreadReplies = 64 * kMiB;
// How much of a pipeline shares one sync.
constexpr std::size_t kBatchKeys = 4096;
constexpr std::size_t kBatchBytes = kMiB;
// Each key takes a reading at EXEC, which is far larger than its command.
constexpr std::size_t kTransactionKeys = 200'000;
// An idle connection keeps no more than these.
constexpr std::size_t kKeptReadings = 64;

struct Service {
  Engine& engine;
  const Gate& gate;
  RequestMetrics::Route& reads;
  RequestMetrics::Route& writes;
};

// Answers from the hot tier at once, and queues whatever has to wait for storage.
class RedisConversation final : public Conversation {
 public:
  RedisConversation(Connection& connection, const Service& service, std::int64_t id)
      : connection_(connection),
        service_(service),
        clock_(service.engine.backends().clock),
        client_{.id = id, .pass = Pass(service.gate)},
        reply_(connection.output(), client_.version),
        reservation_(connection.memory_pool()) {}

  bool serve() override {
    const bool more = has_batch() || (!connection_.input().bytes().empty() && take_commands());
    if (client_.mode == Mode::closing) {
      hang_up();
    } else if (has_batch()) {
      start_batch();
      return true;
    } else if (!more &&
               !reservation_.resize(connection_.input().bytes().size() + client_.queue.bytes())) {
      shed();
    }
    return more;
  }

  bool mid_request() const override { return reservation_.held() > 0; }
  std::size_t held() const override { return reservation_.held(); }

 private:
  // There is no room for the command or the transaction that is arriving.
  void shed() {
    Tally tally;
    const Error refusal = reservation_.refusal();
    reply_.error(refusal.message, "TRYAGAIN");
    tally.failed(refusal.code);
    tally.report(service_.writes, RequestMetrics::now());
    hang_up();
  }

  void hang_up() {
    client_.queue.clear();
    reservation_.release();
    connection_.finish();
  }

  bool has_batch() const {
    return client_.mode == Mode::executing ||
           (client_.mode == Mode::direct && client_.queue.size() > 0);
  }

  // Returns false if it stopped for want of input.
  bool take_commands() {
    const RequestMetrics::Instant start = RequestMetrics::now();
    const std::shared_ptr<Reader> reader = service_.engine.reader();
    const std::size_t enough = reply_.size() + kStepOutput;
    refresh_keys(client_);
    Tally tally;
    Step step = Step::took;
    while (step == Step::took && reply_.size() < enough) step = take_command(reader, tally);
    tally.report(service_.reads, start);
    if (over_rate_ && connection_.input().bytes().empty()) over_rate_.reset();
    // Only a client with some scope may leave so many replies unread.
    if (!has_scope() && reply_.size() > 2 * kStepOutput) client_.mode = Mode::closing;
    if (targets_.size() > kKeptReadings) {
      targets_.resize(kKeptReadings);
      readings_.resize(kKeptReadings);
      linked_.clear();
    }
    return step != Step::starved;
  }

  enum class Step : std::uint8_t { took, stopped, starved };

  Step take_command(const std::shared_ptr<Reader>& reader, Tally& tally) {
    if (client_.mode == Mode::executing || client_.mode == Mode::closing) return Step::stopped;
    const std::string_view input = connection_.input().bytes();
    const Result<std::size_t> size = parse(input, reader->plan().definitions.limits);
    if (size && *size == 0) return Step::starved;
    lookahead_.before_command(*reader, input);
    const Args args = parser_.args();
    if (has_batch()) {
      // What cannot join the batch is parsed again after it, to keep the replies in order.
      if (!size || args.empty() || !join_batch(args)) return Step::stopped;
    } else if (!size) {
      refuse(size.error(), reply_.size(), tally);
      client_.mode = Mode::closing;
      return Step::stopped;
    } else if (!args.empty()) {
      const std::size_t start = reply_.size();
      if (const Result<void> done = dispatch(reader, args); !done) {
        refuse(done.error(), start, tally);
      } else if (client_.queue.size() == 0) {
        tally.succeeded();
      }
    }
    connection_.input().consume(*size);
    return Step::took;
  }

  bool has_scope() const { return allows(client_.pass.caller().rights, Need::any); }

  Result<std::size_t> parse(std::string_view input, const Limits& limits) {
    if (has_scope()) return parser_.parse(input, limits.request);
    Result<std::size_t> size = parser_.parse(input, kLargestGreeting);
    if (!size && size.error().code == Code::limit_exceeded) {
      HS_TRY(client_.pass.caller().check(Need::any));
    }
    return size;
  }

  Result<const Command*> find_allowed(Args args) {
    HS_LET(const Command* const command, find_command(args));
    if (over_rate_ && command->has_keys()) return std::unexpected(*over_rate_);
    const Result<void> admitted = admit(client_.pass.caller(), *command, args);
    if (!admitted && admitted.error().code == Code::rate_limited) over_rate_ = admitted.error();
    return admitted.transform([&] { return command; });
  }

  void refuse(const Error& error, std::size_t reply_start, Tally& tally) {
    reply_.rewind(reply_start);
    reply_.error(error.message, error_word(error));
    tally.failed(error.code);
  }

  Result<void> dispatch(const std::shared_ptr<Reader>& reader, Args args) {
    const Limits& limits = reader->plan().definitions.limits;
    const Confinement* const only = client_.pass.caller().only.get();
    Result<const Command*> found = find_allowed(args);
    if (only != nullptr && found && client_.in_multi()) {
      // As in Redis, what is not permitted fails the whole transaction.
      const auto keys = resolve_keys(reader->plan(), only, **found, args, targets_);
      if (!keys && keys.error().code == Code::forbidden) found = std::unexpected(keys.error());
    }
    if (client_.in_multi() && (!found || (*found)->effect != Command::Effect::control)) {
      return join_transaction(found, args, limits);
    }
    HS_LET(const Command* const command, Result<const Command*>(found));
    HS_LET(const std::span<Target> targets,
           resolve_keys(reader->plan(), only, *command, args, targets_));
    if (command->effect == Command::Effect::write || !read_hot(*reader, *command, args, targets) ||
        !link_hot(reader, *command, args, targets)) {
      client_.queue.push(args, targets.size());
      return {};
    }
    return command->run({args, reply_, client_, limits, clock_, targets});
  }

  bool read_hot(Reader& reader, const Command& command, Args args, std::span<Target> targets) {
    if (readings_.size() < targets.size()) readings_.resize(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const EntityKey& owner = targets[i].owner;
      const auto flag = [&](const EntityPlan&, std::string_view, Wanted& wanted) {
        for (std::size_t next = i; next < targets.size() && targets[next].owner == owner; ++next) {
          want_fields(command, args, targets[next], std::identity{}, wanted);
        }
      };
      if (i > 0 && owner == targets[i - 1].owner) {
        targets[i].reading = targets[i - 1].reading;
      } else if (reader.read_hot(*owner.entity, owner.key, std::nullopt, readings_[i],
                                 std::cref(flag))) {
        targets[i].reading = &readings_[i];
      } else {
        return false;
      }
    }
    return true;
  }

  bool link_hot(const std::shared_ptr<Reader>& reader, const Command& command, Args args,
                std::span<Target> targets) {
    // Each key may visit hundreds of entities.
    constexpr std::size_t kMostOnLoop = 16;
    std::size_t count = 0;
    for (Target& target : targets) {
      target.linked = nullptr;
      if (target.owner.entity->linked.empty()) continue;
      linked_.resize(kMostOnLoop + 1);
      if (!want_linked(command, args, target, linked_[count])) continue;
      if (count == kMostOnLoop || !linked_[count].try_now(reader)) return false;
      target.linked = &linked_[count++];
    }
    return true;
  }

  bool join_batch(Args args) {
    CommandQueue& queue = client_.queue;
    if (queue.keys() >= kBatchKeys || queue.bytes() >= kBatchBytes) return false;
    const Result<const Command*> command = find_command(args);
    if (!command || !(*command)->has_keys()) return false;
    if (!admit(client_.pass.caller(), **command, args)) return false;
    queue.push(args, (*command)->count_keys(args));
    return true;
  }

  Result<void> join_transaction(const Result<const Command*>& command, Args args,
                                const Limits& limits) {
    CommandQueue& queue = client_.queue;
    if (command && client_.mode == Mode::queuing) queue.push(args, (*command)->count_keys(args));
    Result<void> joined = command.transform([](const Command*) {});
    if (queue.bytes() > limits.request) {
      joined = fail(Code::limit_exceeded,
                    "the transaction is larger than limits.request ({} bytes)", limits.request);
    } else if (queue.keys() > kTransactionKeys) {
      joined = fail(Code::limit_exceeded, "a transaction names at most {} keys", kTransactionKeys);
    }
    if (joined) {
      reply_.status("QUEUED");
    } else {
      client_.mode = Mode::refused;
      queue.clear();
    }
    return joined;
  }

  void start_batch() {
    connection_.run(run_queue(service_.engine, client_), [this, start = RequestMetrics::now()](
                                                             const BatchOutcome& outcome) {
      connection_.output().append(outcome.replies);
      outcome.tally.report(outcome.writes ? service_.writes : service_.reads, start);
    });
  }

  Connection& connection_;
  Service service_;
  const Clock& clock_;
  Client client_;
  Reply reply_;
  Reservation reservation_;
  Parser parser_;
  Lookahead lookahead_;
  std::vector<Target> targets_;
  std::vector<Reading> readings_;
  std::vector<LinkedRead> linked_;
  // Lasts for the commands that have arrived, so that none passes one that was refused.
  std::optional<Error> over_rate_;
};

class RedisRefusal final : public Conversation {
 public:
  RedisRefusal(Connection& connection, RequestMetrics::Route& counter, Error error)
      : connection_(connection), counter_(counter), error_(std::move(error)) {}

  bool serve() override {
    const Result<std::size_t> size = parser_.parse(connection_.input().bytes(), kLargestGreeting);
    if (size && *size == 0) return false;
    connection_.output().append(fmt::format("-ERR {}\r\n", error_.message));
    if (size && is_greeting(parser_.args()) && ++hidden_ <= kMostHidden) {
      connection_.input().consume(*size);
      return true;
    }
    counter_.observe(status_of(error_.code), RequestMetrics::now());
    connection_.finish();
    return true;
  }

 private:
  static constexpr int kMostHidden = 8;

  // Libraries start with these and hide their errors, so the next command gets the error too.
  static bool is_greeting(Args args) {
    return !args.empty() &&
           (absl::EqualsIgnoreCase(args[0], "HELLO") || absl::EqualsIgnoreCase(args[0], "CLIENT"));
  }

  Connection& connection_;
  RequestMetrics::Route& counter_;
  Error error_;
  Parser parser_;
  int hidden_ = 0;
};

}  // namespace

Result<Address> listen(EventLoops& loops, const Address& address, Engine& engine,
                       RequestMetrics& metrics, const Gate& gate) {
  const Service service{engine, gate, metrics.route("redis", "read"),
                        metrics.route("redis", "write")};
  const auto open = [service, last_id = std::make_shared<std::atomic<std::int64_t>>()](
                        Connection& connection) -> std::unique_ptr<Conversation> {
    return std::make_unique<RedisConversation>(connection, service, ++*last_id);
  };
  const auto refuse = [service](Connection& connection, const Error& error) {
    return std::make_unique<RedisRefusal>(connection, service.reads, error);
  };
  return loops.listen(address, {.open = open, .refuse = refuse, .max_output = kMaxUnreadReplies});
}

}  // namespace hotspring::resp
