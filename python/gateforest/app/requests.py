"""The page's requests. Each names an `action`, and the `split` and `marker` on show."""

from collections.abc import Mapping
from typing import Any

from ..errors import GateforestError
from .editor import Editor
from .page import page
from .saving import Target


def answer(editor: Editor, target: Target, request: Mapping[str, Any]) -> dict[str, Any]:
    """The page after the action, with a `message` or an `error`."""
    try:
        reply = _act(editor, target, request)
    except GateforestError as error:
        kept = " Your edits are still here: try again, or download them." * (request["action"] == "save")
        reply = {"error": f"{error}{kept}"}
    shown = page(editor, request.get("split"), request.get("marker"))
    return {**shown, **reply, "file": str(target.path), "unsaved": editor.unsaved}


def _act(editor: Editor, target: Target, request: Mapping[str, Any]) -> dict[str, Any]:
    split, marker = request.get("split", ""), request.get("marker", "")
    match request["action"]:
        case "thresholds":
            editor.move_threshold(split, marker, request["batches"], request["which"], request["x"])
        case "landmarks":
            editor.move_landmark(split, marker, request["batches"][0], request["which"], request["x"])
        case "reset":
            editor.reset(split, marker)
        case "undo":
            editor.undo()
        case "save":
            target.save(editor.pinned())
            editor.saved = editor.check.hierarchy
            return {"message": target.outcome}
        case "download":
            return {"download": {"name": target.path.name, "text": editor.pinned().to_text()}}
    return {}
