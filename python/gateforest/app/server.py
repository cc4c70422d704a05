"""The app on localhost: Flask for its addresses, and waitress to serve them."""

import os
import re
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import GateforestError
from ..language import FILE, speaking
from . import downloads, maps
from .gates_page import gates_page
from .jobs import Job, described
from .overview import overview, status
from .session import Session
from .uploads import LIMITS

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
EDITS = ("show", "subset", "thresholds", "landmarks", "gate", "reset", "undo", "redo", "save")
_OWN_PATH = re.compile(r"/(?:api|static)/[^/]+$")


class App:
    """Serves from the start. Call `work` on the main thread until it gives false, and then `close`."""

    def __init__(self, session: Session, port: int | None = None) -> None:
        from waitress import create_server

        self.session, self.secret, self._sockets = session, secrets.token_hex(16), dict[int, Any]()
        try:
            self._server = create_server(
                _below_any_prefix(_routes(session, self.secret)),
                map=self._sockets,
                host="127.0.0.1",
                port=port or 0,
                threads=8,
                max_request_body_size=max(LIMITS.values()) + 1,
                asyncore_loop_timeout=1,
            )
        except (OSError, OverflowError, ValueError) as error:
            session.uploads.close()
            raise GateforestError(
                f"Can't listen on port {port}: {error}. Choose another, or none."
            ) from error
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.effective_port}/?token={self.secret}"

    @property
    def announcement(self) -> str:
        hub = os.environ.get("JUPYTERHUB_SERVICE_PREFIX")
        proxied = f"\nIn JupyterHub, open {hub}proxy/{self._server.effective_port}/?token={self.secret}"
        return f"The app is at {self.url}{proxied if hub else ''}"

    def work(self, seconds: float = 0.2) -> bool:
        self.session.jobs.work(seconds)
        return not self.session.closed

    def close(self) -> None:
        """Deletes the uploads."""
        from waitress.wasyncore import close_all

        self.session.closed = True
        self._server.task_dispatcher.shutdown(timeout=2)
        self._server.trigger.pull_trigger(lambda: close_all(self._sockets))
        self._thread.join(3)
        self.session.uploads.close()


def _below_any_prefix(application: Any) -> Any:
    """A proxy may pass its own prefix on. The page's addresses are relative, so only the end matters."""

    def stripped(environ: dict[str, Any], respond: Any) -> Any:
        own = _OWN_PATH.search(environ["PATH_INFO"])
        return application(environ | {"PATH_INFO": own[0] if own else "/"}, respond)

    return stripped


def _routes(session: Session, secret: str) -> Any:
    from flask import Flask, request, send_file
    from werkzeug.exceptions import HTTPException

    app = Flask(__name__, static_folder=Path(__file__).with_name("static"))

    @app.before_request
    def require_secret() -> Any:
        """Other users of this computer, and any page in a browser, can reach the port too."""
        given = request.args.get("token", "").encode()
        if request.path.startswith("/api/") and not secrets.compare_digest(given, secret.encode()):
            return {"error": "Open the whole address that was printed when the app started."}, 403
        return None

    @app.after_request
    def with_headers(response: Any) -> Any:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(Exception)
    def as_message(error: Exception) -> Any:
        return error if isinstance(error, HTTPException) else ({"error": described(error)}, 400)

    @app.get("/")
    def page() -> Any:
        return app.send_static_file("index.html")

    @app.get("/api/status")
    def poll() -> Any:
        if "preview" in request.args:
            session.preview()
        return status(session)

    @app.put("/api/upload")
    def upload() -> Any:
        kind, name = request.args["kind"], request.args["name"]
        return {"id": session.uploads.add(kind, name, request.content_length or 0, request.stream)}

    @app.post("/api/cancel")
    def cancel() -> Any:
        if session.jobs.last:
            session.jobs.last.cancelled = True
        return {}

    @app.post("/api/close")
    def close() -> Any:
        for job in filter(None, (session.jobs.last, session.jobs.behind)):
            job.cancelled = True
        session.closed = True
        return {}

    @app.post("/api/ask")
    def ask() -> Any:
        given = request.get_json()
        return _with_the_data(session, lambda: answer(session, given))

    @app.get("/api/file")
    def file() -> Any:
        return send_file(
            session.uploads.folder / "out" / _prepared(session, request.args["name"]), as_attachment=True
        )

    return app


@speaking(FILE)
def answer(session: Session, given: dict[str, Any]) -> dict[str, Any]:
    action, reply = given["action"], {}
    colouring = given.get("colour", ""), given.get("marker", "")
    if action == "points" and session.run and session.layout:
        return maps.labelled_points(session.run, session.layout, *colouring)
    if action == "mapped" and session.reference and session.mapped:
        return maps.mapped_points(session.reference[1], session.mapped, *colouring)
    if action == "features" and session.run:
        return {"features": maps.feature_names(session.run.cells)}
    try:
        if action in EDITS:
            reply["message"] = session.edit(action, given)
        elif action == "prepare":
            _prepare(session, given["name"])
        elif action == "train":
            if session.model:
                session.start("hierarchy", {"text": session.model[1].hierarchy.to_text()})
        elif action != "look":
            session.start(action, given)
    except GateforestError as error:
        reply["refused"] = str(error)
    shown = given.get("page") == "gates" and session.editor and not session.model
    return (
        overview(session)
        | reply
        | {"gates": gates_page(session.editor) if shown and session.editor else None}
    )


def _with_the_data(session: Session, work: Callable[[], Any]) -> Any:
    """Here and now, unless only the main thread may read the cells."""

    def locked(*_: object) -> Any:
        with session.lock:
            replies.append(work())

    replies: list[Any] = []
    if session.cells is None or session.cells.in_memory:
        locked()
        return replies[0]
    job = session.jobs.queued(Job("", locked))
    while not job.ended.wait(0.2) and not session.closed:
        pass
    return replies[0] if replies else ({"error": job.error or "The app was closed."}, 400)


def _prepare(session: Session, name: str) -> None:
    folder, write = session.uploads.folder / "out", downloads.files(session)[_prepared(session, name)][1]
    folder.mkdir(exist_ok=True)
    session.jobs.start(Job(f"Writing {name}", lambda _: write(folder / name)))
    if name == "gates.yaml" and session.editor and not session.target:
        session.editor.saved = session.editor.check.hierarchy


def _prepared(session: Session, name: str) -> str:
    if name not in downloads.files(session):
        raise GateforestError("That file is not among the downloads.")
    return name
