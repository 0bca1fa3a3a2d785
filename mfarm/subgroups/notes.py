"""What an audit recognised, assumed and left out."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

log = logging.getLogger(__name__)


@dataclass
class Notes:
    inputs: dict[str, Any] = field(default_factory=dict)
    said: list[str] = field(default_factory=list)
    warnings: list[dict[str, Any]] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        self.said.append(sentence)
        log.info("%s", sentence)

    def warn(self, code: str, message: str, ids: Iterable[object] = ()) -> None:
        """The ids stay out of the message, so that the report can be shared without them."""
        self.warnings.append({"code": code, "message": message, "ids": [str(name) for name in ids]})
