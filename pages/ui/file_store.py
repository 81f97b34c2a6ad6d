"""An in-memory store of uploaded files, from which a tab recovers its own after a reload."""

import time
from collections.abc import Callable
from threading import Lock

from cachetools import TTLCache

TTL_SECONDS = 3600  # since the tab's last action
MAX_TOTAL_BYTES = 1024**3  # of all tabs together
MIN_ENTRY_BYTES = 100_000  # a smaller file counts as this size, which bounds the number of files


class FileStore:
    """A thread-safe LRU cache of `max_bytes`, whose files expire after `ttl` on `timer`'s clock."""

    def __init__(
        self, max_bytes: int, ttl: float, timer: Callable[[], float] = time.monotonic
    ) -> None:
        self._lock = Lock()
        self._files: TTLCache[tuple[str, str], bytes] = TTLCache(
            max_bytes, ttl, timer, lambda content: max(len(content), MIN_ENTRY_BYTES)
        )

    def refresh_files(self, tab_id: str, files: dict[str, bytes]) -> dict[str, bytes]:
        """Store `files` under `tab_id`. Return all that tab's files by SHA-256, with a new TTL."""
        with self._lock:
            hashes = [file_hash for owner, file_hash in self._files if owner == tab_id]
            stored = {file_hash: self._files.get((tab_id, file_hash)) for file_hash in hashes}
            # A file is None if it expired after it was listed.
            files = {key: value for key, value in (stored | files).items() if value is not None}
            for file_hash, content in files.items():
                if len(content) <= self._files.maxsize:
                    self._files[tab_id, file_hash] = content
            return files

    def evict_expired(self) -> None:
        """Delete the files whose TTL has passed."""
        with self._lock:
            self._files.expire()


shared_store = FileStore(MAX_TOTAL_BYTES, TTL_SECONDS)
