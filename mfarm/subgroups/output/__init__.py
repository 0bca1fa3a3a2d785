"""The result of an audit, as data, text and a page."""
