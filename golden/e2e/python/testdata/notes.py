"""A server on the real SDK. The test adds the line that sets RELEASE."""

from pathlib import Path

from cryptography.hazmat.primitives import hashes
from mcp.server.fastmcp import FastMCP

server = FastMCP("notes")


@server.tool()
def digest(text: str) -> str:
    """Hashes a text, with native code."""
    hasher = hashes.Hash(hashes.SHA256())
    hasher.update(text.encode())
    return f"release {RELEASE}: {hasher.finalize().hex()}"


@server.tool()
def read(path: str) -> str:
    """Reads a file."""
    return Path(path).read_text()


def origins() -> list[str]:
    """Says where the SDK and its native dependencies were loaded from."""
    import sys

    return [sys.modules[name].__file__ for name in ("mcp", "pydantic_core", "cryptography")]


def main() -> None:
    if RELEASE > 1:
        server.tool()(origins)
    server.run()
