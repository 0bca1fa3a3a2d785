"""An age as clinicians say it."""

import re

from mfarm.core.errors import counted

_ROUNDING = 0.061  # in months: an age that was given in months is kept to a hundredth of a year


def with_infant_age(text: str, age: str) -> str:
    """The text with "5 months old" for "0.42 years old".

    It is done here, since a change to the templates would keep every older run from resuming.
    """
    words = infant_age(float(age)) if re.fullmatch(r"\d(\.\d+)?", age) else None
    return re.sub(rf"(?<![\w.,]){re.escape(age)} years old", words, text) if words else text


def infant_age(years: float) -> str | None:
    """As in "3 weeks old". None from 2 years on, where the number of years reads well."""
    days, months = round(years * 365.25), int(years * 12 + _ROUNDING)
    if years >= 2:
        return None
    if years == 0:
        return "under 1 year old"
    if years == 1:
        return "1 year old"
    if days == 0:
        return "under 1 day old"
    if days < 14:
        return f"{counted(days, 'day')} old"
    is_whole_months = abs(years * 12 - months) < _ROUNDING
    if months < 3 and not is_whole_months:
        return f"{days // 7} weeks old"
    return f"{counted(months, 'month')} old"
