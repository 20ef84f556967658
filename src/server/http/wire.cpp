#include "server/http/wire.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/bytes.h"
#include "base/limits.h"
#include "server/http/content.h"

namespace hotspring::http {
namespace {

namespace beast = boost::beast::http;
using boost::beast::error_code;
using Text = boost::beast::string_view;

constexpr std::uint32_t kLargestHead = 64 * kKiB;
constexpr std::size_t kUsualHeaders = 12;

// What Beast's parser finds. It outlives that parser, which can read only one request.
struct Message {
  RequestReader::Head head;
  std::string fields;  // name, value, name, value, each by put_sized
  std::string chunks;
  std::string_view body;
};

class MessageParser final : public beast::basic_parser<true> {
 public:
  explicit MessageParser(Message& message) : message_(message) {
    header_limit(kLargestHead);
    body_limit(boost::none);
  }

 private:
  void on_request_impl(beast::verb, Text method, Text target, int version, error_code&) override {
    message_.head.method.assign(method.data(), method.size());
    message_.head.target.assign(target.data(), target.size());
    message_.head.is_http_10 = version == 10;
  }

  void on_field_impl(beast::field field, Text name, Text value, error_code& error) override {
    put_sized(message_.fields, name);
    put_sized(message_.fields, value);
    if (std::string* const kept = place_for(field)) {
      kept->assign(value.data(), value.size());
    } else if (field == beast::field::user_agent) {
      message_.head.from_browser = value.starts_with("Mozilla/");
    } else if (field == beast::field::content_encoding) {
      message_.head.encoded = true;
    } else if (field == beast::field::expect) {
      message_.head.expects_continue = absl::EqualsIgnoreCase(value, "100-continue");
    } else if (field == beast::field::transfer_encoding &&
               !absl::EqualsIgnoreCase(value, "chunked")) {
      // Beast would take the body for the next request.
      error = beast::error::bad_transfer_encoding;
    }
  }

  std::string* place_for(beast::field field) {
    RequestReader::Head& head = message_.head;
    if (field == beast::field::host) return &head.host;
    if (field == beast::field::authorization) return &head.authorization;
    if (field == beast::field::origin) return &head.origin;
    return field == beast::field::sec_fetch_site ? &head.fetch_site : nullptr;
  }

  void on_header_impl(error_code&) override { message_.head.keep_alive = keep_alive(); }

  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, error_code&) override {
    message_.chunks.append(bytes.data(), bytes.size());
    return bytes.size();
  }

  // A body of known length is left where it is, and never given to this parser.
  std::size_t on_body_impl(Text, error_code&) override { return 0; }
  void on_body_init_impl(const boost::optional<std::uint64_t>&, error_code&) override {}
  void on_response_impl(int, Text, int, error_code&) override {}
  void on_trailer_field_impl(beast::field, Text, Text, error_code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  Message& message_;
};

}  // namespace

class RequestReader::Parser {
 public:
  std::expected<void, Response> feed(InputBuffer& input) {
    error_code error;
    input.consume(beast->put(boost::asio::buffer(input.bytes()), error));
    if (!error || error == beast::error::need_more) [[likely]] {
      return {};
    }
    return std::unexpected(explain(error));
  }

  std::size_t length() const { return beast->content_length().value_or(0); }

  Message message;
  std::optional<MessageParser> beast{std::in_place, message};
  std::size_t limit = 0;

 private:
  Response explain(const error_code& error) const {
    if (error == beast::error::body_limit) return error_response(request_too_large(limit));
    if (error == beast::error::header_limit) {
      return error_response(431, "limit_exceeded",
                            fmt::format("a request's headers may take {} bytes", kLargestHead));
    }
    return error_response({Code::invalid_input, "this is not HTTP/1.1: " + error.message()});
  }
};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>()) {}
RequestReader::~RequestReader() = default;

RequestReader::Progress RequestReader::read_head(InputBuffer& input) {
  // Some clients end a body with a line break that its length leaves out.
  while (!started() && (input.bytes().starts_with('\r') || input.bytes().starts_with('\n'))) {
    input.consume(1);
  }
  if (input.bytes().empty()) return false;
  HS_TRY(parser_->feed(input));
  if (!parser_->beast->is_header_done()) return false;
  if (!parser_->beast->chunked()) parser_->message.head.length = parser_->length();
  return true;
}

bool RequestReader::has_body(const InputBuffer& input) const {
  return !parser_->beast->chunked() && parser_->length() <= input.bytes().size();
}

std::expected<void, Response> RequestReader::limit_body(std::size_t limit) {
  if (parser_->length() > limit) return std::unexpected(error_response(request_too_large(limit)));
  parser_->limit = limit;
  parser_->beast->body_limit(limit);
  parser_->beast->eager(true);
  return {};
}

RequestReader::Progress RequestReader::read_body(InputBuffer& input) {
  Message& message = parser_->message;
  if (parser_->beast->chunked()) {
    if (!input.bytes().empty()) HS_TRY(parser_->feed(input));
    message.body = message.chunks;
    return parser_->beast->is_done();
  }
  if (!has_body(input)) {
    input.expect(parser_->length());
    return false;
  }
  message.body = input.bytes().substr(0, parser_->length());
  input.consume(message.body.size());
  return true;
}

bool RequestReader::started() const { return parser_->beast->got_some(); }
const RequestReader::Head& RequestReader::head() const { return parser_->message.head; }
std::string_view RequestReader::body() const { return parser_->message.body; }

Request RequestReader::request() const {
  Request request{head().method, head().target, {}, body()};
  request.headers.reserve(kUsualHeaders);
  for (ByteReader fields(parser_->message.fields); !fields.at_end();) {
    request.headers.push_back({std::string(fields.sized()), std::string(fields.sized())});
  }
  return request;
}

void RequestReader::next() {
  Message& message = parser_->message;
  Head& head = message.head;
  for (std::string* text :
       {&head.method, &head.authorization, &head.host, &head.origin, &head.fetch_site}) {
    text->clear();
  }
  head.expects_continue = head.encoded = head.from_browser = false;
  head.length.reset();
  message.fields.clear();
  message.body = {};
  std::string().swap(message.chunks);
  parser_->beast.emplace(message);
}

void append_response(std::string& out, const Response& response, const RequestReader::Head& head) {
  const std::string_view reason = beast::obsolete_reason(beast::int_to_status(response.status));
  absl::StrAppend(&out, "HTTP/1.1 ", response.status, " ", reason, "\r\n");
  for (const auto& [name, value] : response.headers) {
    absl::StrAppend(&out, name, ": ", value, "\r\n");
  }
  if (response.status != 204) {
    absl::StrAppend(&out, "Content-Length: ", response.body.size(), "\r\n");
  }
  if (!head.keep_alive) {
    out.append("Connection: close\r\n");
  } else if (head.is_http_10) {
    out.append("Connection: keep-alive\r\n");
  }
  out.append("\r\n");
  if (head.method != "HEAD") out.append(response.body);
}

void append_json_response(std::string& out, std::string_view body) {
  absl::StrAppend(&out, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: ",
                  body.size(), "\r\n\r\n", body);
}

}  // namespace hotspring::http
