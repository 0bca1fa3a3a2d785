"""Words of the answer table that several layers must agree on."""

BASE = "base"  # the variant with no demographics
DEMOGRAPHIC_ARM = "demographic"
OK = "ok"
PENDING = "pending"  # not asked yet
