"""The place of the teaching labs. This release has none."""

__all__: list[str] = []
