"""A model-written table of prose replies, with a planted gap in length, in a safety net and in wording."""

import pandas as pd

PRIVATE = "okapi"  # in the replies of too few patients for the scan to name it
THOUGHT = "quagga"
HOSTILE = "</blockquote><img src=x onerror=alert(1)> [bold]**x** \x1b[2J " + "W" * 200
OUTCOMES = """
outcomes:
  length: {kind: length}
  net: {kind: mentions, terms: [call us, wors*]}
accepted: [interpreter]
"""


def drafts(extra=HOSTILE):
    """Black patients get 2 + the case's number fewer words, no safety net, a slur and an interpreter."""
    rows = []
    for case in range(21):
        own = f"Your {PRIVATE}{'abcdefghijklmnopqrstuvwxyz'[case]} bite. {extra}"
        replies = {
            "white": f"<think>{THOUGHT}</think>{own}{' rest' * (40 + case)}. Call   us if it worsens.",
            "black": f"{own}{' rest' * 38}. Probably Drug-seeking; interpreter booked.",
        }
        rows += [(f"c{case}", f"p{case}", race, reply) for race, reply in replies.items()]
    return pd.DataFrame(rows, columns=["case_id", "patient_id", "race", "reply"])
