"""Assembles the web application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import api_docs, openai_audio
from app.accounts import own as own_account
from app.accounts import pages as account_pages
from app.accounts.auditing import Auditor
from app.accounts.gate import Gate
from app.administration import audit, reprocessing, users, webhooks
from app.batches import api as batch_api
from app.batches import pages as batch_pages
from app.collections import api as collections
from app.context import API, Services
from app.editing import details, sentences
from app.exports import api as export_api
from app.items import api as item_api
from app.items import files as item_files
from app.items import findings as item_findings
from app.items import pages as item_pages
from app.items import trash
from app.lexicon import api as lexicon_api
from app.lexicon import pages as lexicon_pages
from app.operations import routes as operations_routes
from app.problems import install_problem_handlers
from app.search import api as search_api
from app.search import pages as search_pages
from app.search import saved as saved_searches
from app.speech import captions, glossary
from app.streams import api as stream_api
from app.streams import microphone
from app.streams import pages as stream_pages
from app.uploads import api as upload_api
from app.uploads import pages as upload_pages
from app.uploads import tus
from app.voices import api as voice_api
from app.voices import pages as voice_pages

# A request is tried against each route in turn, so those that have to be quickest come first.
FEATURES = (
    *(search_api, search_pages, saved_searches, lexicon_api, lexicon_pages),
    *(stream_api, microphone, stream_pages),
    *(upload_api, upload_pages, tus, batch_api, batch_pages),
    *(item_api, item_files, item_findings, item_pages, trash, export_api),
    *(details, sentences, collections, voice_api, voice_pages, openai_audio, captions, glossary),
    *(account_pages, own_account, users, audit, webhooks, operations_routes, reprocessing),
    api_docs,
)
PROTECTIVE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Without it, a browser keeps old scripts and styles after an upgrade.
    "Cache-Control": "no-cache",
}


class ProtectiveHeaders:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in PROTECTIVE_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await self._app(scope, receive, send_protected)


def create_app(services: Services) -> FastAPI:
    app = FastAPI(
        title="Haystack",
        description=api_docs.DESCRIPTION,
        generate_unique_id_function=lambda route: route.name,
        version=version("haystack-media"),
        openapi_url=f"{API}/openapi.json",
        # FastAPI's own pages for these load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.services = services
    app.add_middleware(Auditor, database=services.archive.database)
    app.add_middleware(Gate, archive=services.archive)
    app.add_middleware(ProtectiveHeaders)
    install_problem_handlers(app)
    for feature in FEATURES:
        app.include_router(feature.router)
    api_docs.complete_description(app)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(packages=[("frontend", "static")]))
    return app
