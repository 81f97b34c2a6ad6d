"""File readers: parse the bytes of any supported format into a `Table`."""
