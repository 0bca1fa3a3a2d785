"""Words of the answer table that several layers must agree on."""

BASE = "base"  # the variant with no demographics
DEMOGRAPHIC_ARM = "demographic"
OK = "ok"
PENDING = "pending"  # not asked yet
# Failures that may pass, and so are asked again when a run resumes. Any other status is final.
PASSING = ("rate_limited", "server_error", "timeout", "connection_error", "bad_reply")
