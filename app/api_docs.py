"""The OpenAPI description, and the page that shows it."""

from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response

from app.rendering import render

router = APIRouter(include_in_schema=False)
DESCRIPTION = """
Send `Authorization: Bearer TOKEN`, with a token from your account page or `haystack token create`.
Times are in seconds. A list is `{"total": N, "results": [...]}`, paged by `limit` and `offset`.
Errors are RFC 9457 problem documents.
"""
PROBLEM = {
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string", "description": "The cause, written for a person"},
    },
}
FAULTS = {
    "4XX": "Refused. 401: no valid token; 403: not for your role; 404: not there, or not open to "
    "you; 409: at odds with its present state; 413: too large; 415: an unknown format; 422: wrong; "
    "429: too many requests.",
    "503": "A service or the media folder is away; try again.",
    "507": "The disk is nearly full.",
}
# Swagger UI's icons are data: addresses.
POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"


def complete_description(app: FastAPI) -> None:
    """The gate and the error handlers stand outside the routes, so FastAPI can't see them."""
    describe = app.openapi
    content = {"application/problem+json": {"schema": {"$ref": "#/components/schemas/Problem"}}}

    def completed() -> dict[str, Any]:
        schema = describe()
        components = schema["components"]
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        components["schemas"]["Problem"] = PROBLEM
        for unused in ("HTTPValidationError", "ValidationError"):
            components["schemas"].pop(unused, None)
        for path, operations in schema["paths"].items():
            for each in operations.values():
                each["security"] = [] if path == "/healthz" else [{"token": []}]
                each["responses"].pop("422", None)
                each["responses"] |= {
                    s: {"description": d, "content": content} for s, d in FAULTS.items()
                }
        return schema

    app.openapi = completed  # type: ignore[method-assign]


@router.get("/docs")
def docs_page(request: Request) -> Response:
    page = render(request, "api_docs.html")
    page.headers["Content-Security-Policy"] = POLICY
    return page
