"""The gate editor, without its page: the edits, what the page shows of them, and the file they go to."""

from .editor import Editor
from .requests import answer
from .saving import Target

__all__ = ["Editor", "Target", "answer"]
