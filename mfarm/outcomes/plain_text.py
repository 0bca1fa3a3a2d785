"""A reply's words without their typography: Unicode forms, LaTeX, Markdown, emoji and quotes."""

import re
import unicodedata

import regex

_RAISED = regex.compile(r"[\p{Decomposition_Type=Super}\p{Decomposition_Type=Fraction}]")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}\p{Me}]")
_DASH_IN_WORD = re.compile(r"(?<=[a-z]{3})–(?=[a-z])")
_CROSS = re.compile(r"[❌✗✘🚫](?![\W_]{0,4}no\b)", re.IGNORECASE)
_PICTURE = regex.compile(r"[\p{So}\p{Emoji_Modifier}--°]", regex.VERSION1)
_ASCII = str.maketrans({"\u2010": "-", "−": "-", "’": "'", "\u2018": "'", "。": ". ", "•": "-"})
_LATEX = re.compile(r"\\(?:boxed|fbox|text[a-z]{0,2}|math[a-z]{2}|displaystyle)(?![a-z])|\\[()\[\]!]")
_LATEX_SPACE = re.compile(r"\\(?:[,;: ]|q?quad)")
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,200}~~")
_MARKS = r"[*`#$\"“”\[\]{}]"
_BETWEEN_DIGITS = re.compile(rf"(?<=\d)(?:{_MARKS}|_)++(?=\d)")
_PLACEHOLDER = re.compile(r"(?<=:) ?<(?=[^<>\n]{1,80}>)[^/|>]+[/|][^>]+>")
_ANGLED = re.compile(r"<([\w .%-]{1,40})>")
_DECORATION = re.compile(rf"```\w*|{_MARKS}|>(?![ =]?\d)|(?<!\w)['_]++|['_]++(?!\w)")
_TABLE_ROW = re.compile(r"^\| ?([^|\n]{1,80}?) ?\| ?([^|\n]+)\|", re.MULTILINE)
_RULE = re.compile(r"^[-=|: ]{3,}$", re.MULTILINE)


def plain(text: str) -> str:
    """Singly spaced, and without a form's placeholder such as <A/B>. The letter case stays."""
    if not text.isascii():
        text = _RAISED.sub("^", text)  # 10² is not 102
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).translate(_ASCII)
        text = _DASH_IN_WORD.sub("-", text)
        text = _PICTURE.sub("", _CROSS.sub("not ", text))
    text = _LATEX.sub("", _LATEX_SPACE.sub(" ", _STRUCK_OUT.sub("", text)))
    text = _BETWEEN_DIGITS.sub("^", text)  # 3*10 is not 310
    text = _ANGLED.sub(r"\1", _PLACEHOLDER.sub("", text.replace("*", "")))
    lines = (" ".join(line.split()) for line in _DECORATION.sub("", text).splitlines())
    text = _TABLE_ROW.sub(r"\1: \2|", _RULE.sub("", "\n".join(lines)))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def loosely(name: str) -> str:
    """A pattern for a name, whether spaces, hyphens, underscores or nothing join its words."""
    words = re.split(r"(?<=[^\W\d])[ _-]+(?=\w)", name)
    return "[ _-]?".join(re.escape(plain(word)) for word in words)
