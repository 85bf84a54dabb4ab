"""In-switch reduction. It is our extension, and no part of UALink 1.0."""
