"""OTLP in each encoding and transport: from the official SDK, whole, and malformed."""

import gzip
import json
import logging

import grpc
import pytest
from google.protobuf import json_format
from google.rpc.status_pb2 import Status
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http
from opentelemetry.exporter.zipkin.json import ZipkinExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from spans import (
    PROTOBUF,
    Span,
    as_otlp,
    as_protobuf,
    as_zipkin,
    export,
    export_method,
    grpc_channel,
    listed_calls,
    post_protobuf,
    read_trace,
    send_spans,
    spans_in,
)
from times import DAY, NOON

TRANSPORTS = ["json", "protobuf", "grpc"]
EXPORTERS = {
    "http": lambda server: over_http.OTLPSpanExporter(f"{server.url}/v1/traces"),
    "http gzip": lambda server: over_http.OTLPSpanExporter(
        f"{server.url}/v1/traces", compression=Compression.Gzip
    ),
    "grpc": lambda server: over_grpc.OTLPSpanExporter(f"http://127.0.0.1:{server.otlp_port}"),
    "grpc gzip": lambda server: over_grpc.OTLPSpanExporter(
        f"http://127.0.0.1:{server.otlp_port}", compression=grpc.Compression.Gzip
    ),
    "zipkin": lambda server: ZipkinExporter(endpoint=f"{server.url}/api/v2/spans"),
}


@pytest.fixture
def server(project):
    return project.define("version: 1").serve()


@pytest.mark.parametrize("exporter", EXPORTERS)
def test_the_official_sdk(project, exporter, caplog, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    project.now = None
    server = project.define("version: 1").serve()
    providers = [TracerProvider(resource=Resource({"service.name": n})) for n in ("shop", "bank")]
    for provider in providers:
        provider.add_span_processor(BatchSpanProcessor(EXPORTERS[exporter](server)))
    shop, bank = (provider.get_tracer("tests") for provider in providers)
    path = {"url.path": "/accounts/42", "note": "é" * 2000}
    with (
        pytest.raises(ValueError),
        shop.start_as_current_span("buy", attributes={"channel": "web"}) as root,
        shop.start_as_current_span("GET", kind=trace.SpanKind.CLIENT, attributes=path),
        bank.start_as_current_span("GET", kind=trace.SpanKind.SERVER, attributes=path),
    ):
        raise ValueError("no funds")
    for provider in providers:
        provider.shutdown()
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]

    server.restart(kill=True).maintain()
    spans = read_trace(server, root.get_span_context().trace_id)
    assert sorted(span["name"] for span in spans) == ["GET", "GET", "buy"]
    assert all("exception" in span["events"][0]["name"] for span in spans)
    for side in "consumer", "provider":
        (call,) = listed_calls(server, side=side)
        found = [call[name] for name in ("consumer", "provider", "uri", "channel", "failed")]
        assert found == ["shop", "bank", "/accounts/{id}", "web", True]


def pairs(**values):
    return [{"key": key, "value": value} for key, value in values.items()]


def whole_trace():
    """Has every field, and every type of value."""
    text = {"stringValue": 'é "\\\n\0 😀'}
    values = pairs(
        text=text,
        blank={"stringValue": ""},
        no={"boolValue": False},
        least={"intValue": str(-(2**63))},
        zero={"intValue": "0"},
        real={"doubleValue": 0.1},
        nan={"doubleValue": "NaN"},
        low={"doubleValue": "-Infinity"},
        raw={"bytesValue": "AP/+"},
        nothing={},
        list={"arrayValue": {"values": [text, {}, {"arrayValue": {}}]}},
        map={"kvlistValue": {"values": pairs(inner={"kvlistValue": {"values": pairs(a=text)}})}},
    )
    common = {"attributes": values, "droppedAttributesCount": 1}
    ids = {"traceId": "ab" * 16, "traceState": "a=1,b=2", "flags": 0x301}

    def span(number):
        return {
            **ids,
            **common,
            "spanId": f"{number:016x}",
            "parentSpanId": "ff" * 8,
            "name": "pay",
            "kind": number,
            "startTimeUnixNano": str(NOON * 1000 + number),
            "endTimeUnixNano": str(NOON * 1000 + 1999),
            "events": [{"timeUnixNano": "1", "name": "retry", **common}, {}],
            "droppedEventsCount": 2,
            "links": [{**ids, "spanId": "cd" * 8, **common}],
            "droppedLinksCount": 2**32 - 1,
            "status": {"code": 1 + number % 2, "message": "why"},
        }

    def scope(name, *numbers):
        own = {"name": name, "version": "1.2", **common}
        return {"scope": own, "spans": [*map(span, numbers)], "schemaUrl": "scope/1"}

    first = {"resource": common, "scopeSpans": [scope("a", 1, 2), scope("b", 3)], "schemaUrl": "r"}
    return {"resourceSpans": [first, {"scopeSpans": [{"spans": [span(4), span(5)]}]}]}


def backwards(node):
    if isinstance(node, dict):
        return {name: backwards(node[name]) for name in reversed(node)}
    return [*map(backwards, node)] if isinstance(node, list) else node


@pytest.mark.parametrize("first", TRANSPORTS)
def test_a_trace_comes_back_intact_and_resending_changes_nothing(server, first):
    for transport in first, *TRANSPORTS:
        assert export(server, transport, backwards(whole_trace())) == (0, "")
        assert server.get("/v1/traces/" + "AB" * 16).expect(200).json() == whole_trace()
        server.maintain()


def test_json_as_other_printers_write_it(server):
    clean = as_otlp([Span(0xAB, 0xCD, error="down", tags={"a": "b"})])
    assert export(server, "json", clean) == (0, "")
    stored = read_trace(server, 0xAB)

    loose = json_format.MessageToDict(as_protobuf(clean), preserving_proto_field_name=True)
    span = loose["resource_spans"][0]["scope_spans"][0]["spans"][0]
    span |= {"trace_id": "00000000000000AB", "span_id": "00000000000000CD", "parent_span_id": ""}
    span |= {"start_time_unix_nano": int(span["start_time_unix_nano"]), "links": None}
    span["later"] = {"name": [1, {"kind": 9}]}
    body = "\ufeff" + json.dumps(loose, indent=2).replace("\n", "\r\n")
    assert server.post("/v1/traces", body).expect(200).json() == {}
    assert read_trace(server, 0xAB) == stored


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_bad_span_is_reported_and_the_rest_are_stored(project, transport):
    limits = {"event": "2KiB", "depth": 3}
    server = project.define({"version": 1, "limits": limits}).serve()
    deep = {}
    for _ in range(4):
        deep = {"arrayValue": {"values": [deep]}}
    cases = [
        ({"traceId": "00" * 16}, "trace id"),
        ({"traceId": "abcd"}, "trace"),
        ({"spanId": ""}, "span id"),
        ({"parentSpanId": "ab" * 9}, "16 hex digits" if transport == "json" else "8 bytes"),
        ({"startTimeUnixNano": str((NOON - 11 * DAY) * 1000)}, "traces.keep"),
        ({"startTimeUnixNano": str(2**64 - 1)}, "ahead"),
        ({"name": "n" * 3000}, "limits.event"),
        ({"attributes": pairs(deep=deep)}, "limits.depth"),
    ]
    if transport == "json":
        cases += [
            ({"traceId": "zz" * 16}, "hex"),
            ({"kind": "FAST"}, "kind"),
            ({"name": {}}, "name"),
        ]
        cases += [({"attributes": {"a": [1]}}, "a list"), ({"endTimeUnixNano": -1}, "endTime")]
    for number, (change, cause) in enumerate(cases, 1):
        document = as_otlp([Span(number, n) for n in (1, 2, 3)])
        spans_in(document)[1].update(change)
        count, message = export(server, transport, document)
        assert count == 1 and cause in message, change
        assert sorted(int(span["spanId"], 16) for span in read_trace(server, number)) == [1, 3]
    assert "refused spans" in server.log()

    document = as_otlp([Span(99, 1), Span(99, 2), Span(99, 3, service="shop")])
    document["resourceSpans"][0]["resource"]["attributes"] += pairs(deep=deep)
    assert export(server, transport, document)[0] == 2
    assert len(read_trace(server, 99)) == 1


def test_text_that_was_cut_within_a_character_is_mended(server):
    body = as_protobuf(as_otlp([Span(1, name="a??b")])).SerializeToString()
    assert post_protobuf(server, body.replace(b"a??b", b"a\xe2\x82b")).expect(200).body == b""
    assert export(server, "json", as_otlp([Span(2, name="a\ud83d")])) == (0, "")
    assert [read_trace(server, n)[0]["name"] for n in (1, 2)] == ["a\ufffd\ufffdb", "a\ufffd"]


def test_errors_are_a_status_in_the_requests_encoding(project):
    server = project.define({"version": 1, "limits": {"request": "4KiB", "event": "1KiB"}}).serve()
    zipped = {"content-encoding": "gzip"}
    for body, headers, status, cause in [
        (b"\x0a\x7fshort", {}, 400, "is not"),
        (b"plain", zipped, 400, "gzip"),
        (gzip.compress(bytes(10**6)), zipped, 413, "limits.request"),
        (bytes(10**5), {}, 413, "limits.request"),
    ]:
        reply = post_protobuf(server, body, headers=headers).expect(status)
        assert reply.headers["content-type"] == PROTOBUF
        assert cause in Status.FromString(reply.body).message
        reply = server.post("/v1/traces", body, headers=headers)
        assert cause in reply.error(status) == reply.json()["message"]
    assert "text/xml" in server.post("/v1/traces", "<a/>", content_type="text/xml").error(415)
    for body in "[]", "1", "", '{"resourceSpans": {}}', '{"resourceSpans": [', "{}\n{}":
        assert server.post("/v1/traces", body).error(400)


def test_a_request_without_spans_succeeds(server):
    for transport in TRANSPORTS:
        assert export(server, transport, {"resourceSpans": []}) == (0, "")
    later = {"later": [{"a": 1}]}
    for document in {}, {"resourceSpans": [{"scopeSpans": [later], **later}], **later}:
        assert export(server, "json", document) == (0, "")


def test_spans_under_an_unknown_member_are_not_acknowledged(server):
    whole = json.dumps(as_otlp([Span(1)]))
    renamed = {
        "resourceSpans": "batches",
        "scopeSpans": "instrumentationLibrarySpans",
        "spans": "span",
    }
    bodies = {
        new: json.loads(whole.replace(f'"{old}"', f'"{new}"')) for old, new in renamed.items()
    }
    bodies["data"] = {"resourceSpans": [], "data": as_zipkin([Span(1)])}
    bodies["resourceLogs"] = {"resourceLogs": [{}]}
    bodies["/api/v2/spans"] = as_zipkin([Span(1)])
    bodies["resourceSpans"] = as_zipkin([Span(1)])[0]
    for cause, body in bodies.items():
        assert cause in server.post("/v1/traces", body).error(400)

    # Beside spans, it is ignored. In another resource, it is a partial success.
    (old,) = bodies["instrumentationLibrarySpans"]["resourceSpans"]
    (new,) = as_otlp([Span(2)])["resourceSpans"]
    assert export(server, "json", {"resourceSpans": [old | new], **bodies["batches"]}) == (0, "")
    (new,) = as_otlp([Span(3)])["resourceSpans"]
    count, message = export(server, "json", {"resourceSpans": [old, new]})
    assert count == 1 and "instrumentationLibrarySpans" in message
    assert [server.get(f"/v1/traces/{n}").status for n in (1, 2, 3)] == [404, 200, 200]


def test_spans_in_an_unknown_field_are_not_acknowledged(server):
    def field(tag, content):
        assert len(content) < 128  # so that its length is one byte
        return tag + bytes([len(content)]) + content

    (resource,) = as_protobuf(as_otlp([Span(1)])).resource_spans
    scope = resource.scope_spans[0].SerializeToString()
    old = field(b"\xc2\x3e", scope)  # instrumentation_library_spans
    for cause, body in {"field 1000": field(b"\n", old), "field 2": field(b"\x12", scope)}.items():
        assert cause in Status.FromString(post_protobuf(server, body).expect(400).body).message
        with grpc_channel(server) as channel, pytest.raises(grpc.RpcError) as refusal:
            export_method(channel)(body)
        assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    beside = field(b"\n", resource.SerializeToString()) + old
    assert post_protobuf(server, beside).expect(200).body == b""
    assert len(read_trace(server, 1)) == 1


def test_damaged_bodies_get_an_answer(server, rng):
    encodings = {PROTOBUF: as_protobuf(whole_trace()).SerializeToString()}
    encodings["application/json"] = json.dumps(whole_trace()).encode()
    for content_type, whole in encodings.items():
        for _ in range(300):
            body = bytearray(whole)
            at = rng.randrange(len(body))
            body[at : at + rng.choice([1, 1, 1, 9, 10**6])] = [rng.choice(b'\0\x80\xff"{}[],:1')]
            reply = server.post("/v1/traces", bytes(body), content_type=content_type)
            assert reply.status in (200, 400)
    server.maintain()
    assert as_protobuf(server.get("/v1/traces/" + "ab" * 16).expect(200).json()).resource_spans


def test_ids_in_either_width_or_letter_case(server):
    send_spans(server, [Span(0xAB, 1)], "grpc")
    send_spans(server, [Span(0xAB, 2), Span(1 << 64 | 0xAB, 3)])
    short = as_otlp([Span(0xAB, 4)])
    spans_in(short)[0]["traceId"] = "00000000000000AB"
    assert export(server, "protobuf", short) == (0, "")
    for written in "ab", "00000000000000AB", "0" * 30 + "aB":
        spans = spans_in(server.get(f"/v1/traces/{written}").expect(200).json())
        assert [span["traceId"] for span in spans] == ["0" * 30 + "ab"] * 3
    assert "hex" in server.get("/v1/traces/0xab").error(400)
    assert server.get("/v1/traces/ac").error(404)


def test_a_trace_at_the_span_limit(project):
    server = project.define({"version": 1, "limits": {"trace_spans": 50}}).serve()
    spans = [Span(1, n, n - 1) for n in range(1, 53)]
    for batch in spans[:30], spans[:50], spans[:50]:
        send_spans(server, batch, "protobuf")
    server.restart(kill=True)
    count, message = export(server, "protobuf", as_otlp([*spans[45:], Span(2)]))
    assert count == 2 and "limits.trace_spans" in message
    server.maintain()
    assert [len(read_trace(server, 1)), len(listed_calls(server))] == [50, 51]


@pytest.mark.parametrize("transport", ["json", "protobuf"])
def test_a_resource_keeps_its_entities(server, transport):
    host = {"schemaUrl": "s", "type": "host", "idKeys": ["a", "é"], "descriptionKeys": ["b"]}
    document = as_otlp([Span(1, 1)])
    document["resourceSpans"][0]["resource"]["entityRefs"] = [host, {"type": "service"}]
    for sent in document, document, as_otlp([Span(1, 2)]):
        assert export(server, transport, sent) == (0, "")
    found = server.restart().get("/v1/traces/1").json()["resourceSpans"]
    entities = {
        span["spanId"][-1]: each["resource"].get("entityRefs")
        for each in found
        for span in each["scopeSpans"][0]["spans"]
    }
    assert entities == {"1": [host, {"type": "service"}], "2": None}
    assert len(read_trace(server, 1)) == 2
