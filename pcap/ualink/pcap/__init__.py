"""The place of capture files and their dissectors. This release has none."""

__all__: list[str] = []
