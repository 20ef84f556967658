"""Reports keep paths for years, so those keep their routes' names and no one's token."""

import base64
import random
import string

from spans import Span, listed_calls, read_trace, report, send_spans

HIDDEN = [
    "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.Qm3-xV_k9TzPa1LwRr7uYb0cHdE",
    "key_live_Zq8xKvWjYpwJuThXnvHsRg",
    "9f86d081884c7d65.pdf",
    "invoice-123e4567-e89b-12d3-a456-426614174000.pdf",
    "order-123456789",
    "4111-1111-1111-1111",
    "4111%201111%201111%201111",
    "+34.600.123.456",
    "a1b2c-3d4e5-f6g7h-8i9j0",
]
KEPT = [
    "the-ten-best-books-of-2024",
    "2026-03-10",
    "2026-03-10_12-00-00",
    "2026-03-01..2026-03-31",
    "10.03.2026-17.03.2026",
    "20260310-1200",
    "snapshot-20260310120000",
    "120.0.6099.109",
    "v1.2.3-rc1+g3f2a9c1b4d",
    "export-1773144000.csv",
    "app.3f2a9c1b.chunk.js",
    "main.9f86d081884c7d65.js",
    "statements-2024-01-01-2024-12-31.csv",
    "opentelemetry.proto.collector.trace.v1.TraceService",
    "com.bank.v2.GetAccountBalanceByIbanV2",
    "getUserByIdAndOrgIdOrByTag",
    "ACCOUNT_BALANCE_INQUIRY_V2",
    "HTTPSConnectorSAPv2.XMLRPC",
    "iso20022-pain.001.001.09-v2",
    "oauth2-s3-x509-sha256-callback",
    "jquery-3.7.1.slim.min.js",
    "%D0%BA%D0%B0%D1%80%D1%82%D1%8B-%D0%B1%D0%B0%D0%BD%D0%BA%D0%B0",
    "cars;colour=red",
]


def reported(project, segments):
    server = project.define("version: 1").serve()
    paths = [{"url.path": f"/a/{segment}/b"} for segment in segments]
    send_spans(server, [Span(n, tags=tags) for n, tags in enumerate(paths, 1)])
    server.maintain()
    return server, {row["uri"]: row["calls"] for row in report(server, "year", group_by="uri")}


def test_tokens_and_numbers_go_and_names_stay(project):
    server, calls = reported(project, [*HIDDEN, *KEPT, "cart;jsessionid=1A530637289A03B07199A4"])
    kept = {f"/a/{segment}/b": 1 for segment in [*KEPT, "cart;{id}"]}
    assert calls == kept | {"/a/{id}/b": len(HIDDEN)}
    assert len(listed_calls(server, uri=f"/a/{HIDDEN[0]}/b")) == len(HIDDEN)
    assert HIDDEN[0] in str(read_trace(server, 1))


def test_random_tokens_go(project):
    chance = random.Random(1)
    tokens = [base64.urlsafe_b64encode(chance.randbytes(32)).decode() for _ in range(1000)]
    alphabet = string.ascii_letters + string.digits
    tokens += ["pat_" + "".join(chance.choices(alphabet, k=36)) for _ in range(1000)]
    _, calls = reported(project, tokens)
    # By chance, a few look like words.
    assert calls["/a/{id}/b"] >= 0.99 * len(tokens)
