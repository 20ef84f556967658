#include "server/http/server.h"

#include "engine/engine.h"
#include "server/http/authorizer.h"
#include "server/http/feast/online_read.h"
#include "server/http/routes/table.h"
#include "server/http/spans/otlp_replies.h"
#include "server/http/wire.h"

namespace hotspring::http {
namespace {

constexpr std::string_view kOnlinePath = "/get-online-features";
constexpr std::size_t kLargestQuickBody = 16 * kKiB;
// Up to this, reading a refused body costs less than the client's next connection would.
constexpr std::size_t kLargestRefusedBody = 64 * kKiB;
constexpr std::size_t kLargestKeptReply = kMiB;
constexpr std::size_t kMostIdleReads = 128;
// Longer than the proxies that keep connections to a server, so that it is they that close.
constexpr Duration kIdleTimeout = std::chrono::minutes{11};

// What one event loop reuses for every online read.
struct alignas(64) Spare {
  std::unique_ptr<OnlineRead> read = std::make_unique<OnlineRead>();
  std::string body;
  // On a replica every read waits, so those that have done so are used again too.
  std::vector<std::unique_ptr<OnlineRead>> idle;

  std::unique_ptr<OnlineRead> take_read() {
    if (idle.empty()) idle.push_back(std::make_unique<OnlineRead>());
    auto taken = std::exchange(read, std::move(idle.back()));
    idle.pop_back();
    return taken;
  }

  void give_back(std::unique_ptr<OnlineRead> finished, const Response& response) {
    finished->release();
    if (idle.size() < kMostIdleReads && response.status == 200 &&
        response.body.size() <= kLargestQuickBody) {
      idle.push_back(std::move(finished));
    }
  }
};

struct Service {
  Router& router;
  const Gate& gate;
  std::string host;
  Routing online_routing;
  RequestMetrics::Route& online_reads;
  std::vector<Spare> spares;
};

Task<Response> finish_read(OnlineRead& read, Workers& workers) {
  Result<Response> result = co_await read.finish(workers);
  co_return result ? *std::move(result) : error_response(result.error());
}

class HttpConversation final : public Conversation {
 public:
  HttpConversation(Connection& connection, Service& service)
      : connection_(connection),
        service_(service),
        authorizer_(service.gate, service.host),
        reservation_(connection.memory_pool()) {}

  bool serve() override {
    const RequestReader::Progress whole = read_request();
    if (whole && !*whole) return false;
    if (!whole) {
      hang_up(refusal_ ? take_refusal() : explain(whole.error()));
    } else if (refusal_) {
      reply(take_refusal());
    } else if (is_quick_read()) {
      read_online();
    } else {
      run_route();
    }
    return true;
  }

  bool mid_request() const override { return reader_.started(); }
  std::size_t held() const override { return reservation_.held(); }

 private:
  RequestReader::Progress read_request() {
    InputBuffer& input = connection_.input();
    if (!has_head_) {
      HS_LET(has_head_, reader_.read_head(input));
      if (!has_head_) return false;
      check_access();
      if (!reader_.has_body(input)) HS_TRY(await_body());
    }
    HS_LET(const bool whole, reader_.read_body(input));
    if (reservation_.resize(reader_.body().size() + (whole ? 0 : input.bytes().size())))
      return whole;
    refusal_ = error_response(reservation_.refusal());
    if (whole) return true;
    return std::unexpected(*refusal_);
  }

  Request reserved_request() {
    Request request = reader_.request();
    request.reservation = &reservation_;
    request.only = authorizer_.only();
    return request;
  }

  void check_access() {
    const RequestReader::Head& head = reader_.head();
    if (!is_online_read()) routing_ = service_.router.find(head.method, head.target);
    // Even "no such entity" says something of the definitions.
    refusal_ = authorizer_.refusal(head, routing() ? routing()->need : Need::any);
  }

  const Routing& routing() const { return routing_ ? *routing_ : service_.online_routing; }

  Response take_refusal() {
    return adapt_otlp_error(reader_.request(),
                            service_.router.turn_away(*std::move(refusal_), routing()));
  }

  Response explain(Response fault) {
    return adapt_otlp_error(reader_.request(),
                            service_.router.refuse(std::move(fault), RequestMetrics::now()));
  }

  // Replies to a request that has not been read to its end.
  void hang_up(const Response& response) {
    append_response(connection_.output(), response,
                    {.method = reader_.head().method, .keep_alive = false});
    connection_.finish();
    next();
  }

  void run_route() {
    if (!routing_) routing_ = service_.online_routing;
    if (*routing_ && (*routing_)->need == Need::admin) return run_admin_route(**routing_);
    connection_.run(service_.router.handle(reserved_request(), *std::move(routing_)),
                    [this](const Response& response) { reply(response); });
  }

  void run_admin_route(const Destination& destination) {
    connection_.run(
        service_.router.handle(reserved_request(), destination),
        [this, route = destination.route, named = destination.subject()](const Response& response) {
          authorizer_.log_action(routes()[route], named, response);
          reply(response);
        });
  }

  std::expected<void, Response> await_body() {
    const RequestReader::Head& head = reader_.head();
    if (refusal_ && (head.expects_continue || !head.length || *head.length > kLargestRefusedBody)) {
      return std::unexpected(*refusal_);
    }
    HS_TRY(reader_.limit_body(engine().reader()->plan().definitions.limits.request));
    if (head.expects_continue && !head.is_http_10) connection_.output().append(kContinue);
    return {};
  }

  bool is_online_read() const {
    return reader_.head().target == kOnlinePath && reader_.head().method == "POST";
  }

  // The router gives the same reply, at the price of coroutines and allocations.
  bool is_quick_read() const {
    return !routing_ && !reader_.head().encoded && reader_.body().size() <= kLargestQuickBody;
  }

  void read_online() {
    const auto start = RequestMetrics::now();
    Spare& spare = service_.spares[connection_.loop()];
    if (spare.body.capacity() > kLargestKeptReply) {
      spare.read = std::make_unique<OnlineRead>();
      std::string().swap(spare.body);
    }
    spare.body.clear();
    const Result<bool> answered =
        spare.read->prepare(engine().reader(), reader_.body(), authorizer_.only()).and_then([&] {
          return spare.read->try_now(spare.body);
        });
    const auto done = [this, start](const Response& response) {
      service_.online_reads.observe(response.status, start);
      reply(response);
    };
    if (answered && !*answered) {
      auto read = spare.take_read();
      auto finishing = finish_read(*read, engine().backends().workers);
      return connection_.run(std::move(finishing), [&spare, done, kept = std::move(read)](
                                                       const Response& response) mutable {
        spare.give_back(std::move(kept), response);
        done(response);
      });
    }
    spare.read->release();
    if (!answered) return done(error_response(answered.error()));
    if (!stays_open() || reader_.head().is_http_10) return done(json_response(spare.body));
    append_json_response(connection_.output(), spare.body);
    service_.online_reads.observe(200, start);
    next();
  }

  void reply(const Response& response) {
    const RequestReader::Head& head = reader_.head();
    append_response(
        connection_.output(), response,
        {.method = head.method, .keep_alive = stays_open(), .is_http_10 = head.is_http_10});
    if (!stays_open()) connection_.finish();
    next();
  }

  void next() {
    reader_.next();
    has_head_ = false;
    routing_.reset();
    refusal_.reset();
    reservation_.release();
  }

  bool stays_open() const { return reader_.head().keep_alive && !connection_.draining(); }
  Engine& engine() const { return service_.router.engine(); }

  Connection& connection_;
  Service& service_;
  RequestReader reader_;
  Authorizer authorizer_;
  Reservation reservation_;
  bool has_head_ = false;
  // Of the request whose head has come. An online read needs no routing of its own.
  std::optional<Routing> routing_;
  std::optional<Response> refusal_;
};

class HttpRefusal final : public Conversation {
 public:
  HttpRefusal(Connection& connection, const Router& router, Error error)
      : connection_(connection), router_(router), error_(std::move(error)) {}

  bool serve() override {
    if (connection_.input().bytes().empty()) return false;
    append_response(connection_.output(),
                    router_.refuse(error_response(error_), RequestMetrics::now()),
                    {.keep_alive = false});
    connection_.finish();
    return true;
  }

 private:
  Connection& connection_;
  const Router& router_;
  Error error_;
};

}  // namespace

Result<Address> listen(EventLoops& loops, const Address& address, Router& router,
                       const Gate& gate) {
  auto& online_reads = router.metrics().route("http", fmt::format("POST {}", kOnlinePath));
  const auto service =
      std::make_shared<Service>(router, gate, address.host, router.find("POST", kOnlinePath),
                                online_reads, std::vector<Spare>(loops.size()));
  const auto open = [service](Connection& connection) {
    return std::make_unique<HttpConversation>(connection, *service);
  };
  const auto refuse = [&router](Connection& connection, const Error& error) {
    return std::make_unique<HttpRefusal>(connection, router, error);
  };
  return loops.listen(
      address, {.open = open, .refuse = refuse, .alpn = "http/1.1", .idle_timeout = kIdleTimeout});
}

}  // namespace hotspring::http
