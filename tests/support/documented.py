"""Whatever error a test gets from a service must be one that the route's OpenAPI entry lists."""

import re

import httpx

_operations = []  # They are the same on every service, so they are read once.


def codes_of(operation):
    return {
        (int(status), code)
        for status, reply in operation["responses"].items()
        for code in reply.get("content", {}).get("application/problem+json", {}).get("examples", ())
    }


def operations_of(url):
    """The method, path and entry of each route but CompreFace's."""
    if not _operations:
        document = httpx.get(f"{url}/openapi.json", trust_env=False, timeout=120).json()
        _operations.extend(
            (method.upper(), path, operation)
            for path, methods in document["paths"].items()
            for method, operation in methods.items()
            if not path.startswith("/api/")
        )
    return _operations


def check_is_documented(reply):
    is_problem = reply.headers.get("content-type") == "application/problem+json"
    if not is_problem or reply.status_code == 431:  # That one comes before any route is known.
        return
    reply.read()
    url, got = reply.request.url, (reply.status_code, reply.json()["code"])
    for method, path, operation in operations_of(f"{url.scheme}://{url.netloc.decode()}"):
        if method == reply.request.method and re.fullmatch(
            re.sub("{.*?}", "[^/]+", path), url.path
        ):
            assert got in codes_of(operation), f"api/error_codes.py lacks {got} for {method} {path}"
