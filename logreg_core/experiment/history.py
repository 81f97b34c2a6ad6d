"""Undo and redo over a string. Each step stores only its diff, so small edits stay small."""

from pydantic import BaseModel

MAX_UNDO_STEPS = 100
MAX_UNDO_CHARACTERS = 500_000

Edit = tuple[int, int, str]  # start index, end index, replacement


def _count_common_prefix(first: str, second: str) -> int:
    """Return the length of the longest common prefix of `first` and `second`."""
    mismatches = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(mismatches, min(len(first), len(second)))


class History(BaseModel):
    """The current text with its undo and redo stacks. Browser storage uses these field names."""

    now: str = ""
    past: list[Edit] = []
    future: list[Edit] = []

    def record_step(self, text: str) -> None:
        """Make `text` the current text as one undo step, and clear the redo stack."""
        if text == self.now:
            return
        start = _count_common_prefix(text, self.now)
        suffix_length = _count_common_prefix(text[start:][::-1], self.now[start:][::-1])
        removed = self.now[start : len(self.now) - suffix_length]
        self.past = [*self.past, (start, len(text) - suffix_length, removed)][-MAX_UNDO_STEPS:]
        self.now, self.future = text, []
        while sum(len(replacement) for *_, replacement in self.past[:-1]) > MAX_UNDO_CHARACTERS:
            del self.past[0]

    def amend_step(self, text: str) -> None:
        """Replace the current text with `text` as part of the last undo step."""
        if self.past:
            self.undo()
            self.record_step(text)
        else:
            self.now, self.future = text, []

    def undo(self) -> None:
        """Revert the latest edit of `now`, if there is one, and make it available to `redo`."""
        self._apply_edit(self.past, self.future)

    def redo(self) -> None:
        """Reapply the most recently undone edit to `now`, if there is one."""
        self._apply_edit(self.future, self.past)

    def _apply_edit(self, source: list[Edit], destination: list[Edit]) -> None:
        """Pop an edit from `source`, apply it, and push its inverse onto `destination`."""
        if source:
            start, end, replacement = source.pop()
            destination.append((start, start + len(replacement), self.now[start:end]))
            self.now = self.now[:start] + replacement + self.now[end:]
