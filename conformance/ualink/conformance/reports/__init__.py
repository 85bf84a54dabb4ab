"""The forms that results take: text, JSON, JUnit XML and HTML."""
