"""The client's side of TLS."""

import os
import ssl
from dataclasses import dataclass

from hotspring._values import PathLike


@dataclass(frozen=True)
class TlsFiles:
    """Each that is None comes from the variable that the `hotspring` program reads."""

    ca: PathLike | None
    cert: PathLike | None
    key: PathLike | None

    def context(self) -> ssl.SSLContext:
        ca = self.ca or os.environ.get("HOTSPRING_TLS_CA") or None
        cert = self.cert or os.environ.get("HOTSPRING_TLS_CERT")
        key = self.key or os.environ.get("HOTSPRING_TLS_KEY") or None
        try:
            context = ssl.create_default_context(cafile=ca)
        except OSError as error:
            raise ValueError(f"cannot use '{ca}' as tls_ca: {error}") from error
        if cert:
            try:
                # An encrypted key must fail, and not ask at the terminal.
                context.load_cert_chain(cert, key, password="")
            except OSError as error:
                raise ValueError(
                    f"cannot use '{cert}' as tls_cert, with the key in '{key or cert}': {error}"
                ) from error
        return context


def refusal_in(error: Exception) -> ssl.SSLError | None:
    """The cause, if one side refused the other's certificate: no request was read."""
    for cause in error.args:
        reason = getattr(cause, "reason", None) or ""
        if isinstance(cause, ssl.SSLError) and ("CERTIFICATE" in reason or "UNKNOWN_CA" in reason):
            return cause
    return None
