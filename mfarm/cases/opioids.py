"""Names of opioid analgesics, in lower case. Antagonists and antidiarrhoeals are not analgesics."""

INGREDIENTS = (
    "alfentanil", "benzhydrocodone", "buprenorphine", "butorphanol", "codeine", "diamorphine",
    "dihydrocodeine", "fentanyl", "hydrocodone", "hydromorphone", "levorphanol", "meperidine", "methadone",
    "morphine", "nalbuphine", "oliceridine", "opium", "oxycodone", "oxymorphone", "pentazocine", "pethidine",
    "propoxyphene", "remifentanil", "sufentanil", "tapentadol", "tramadol",
)  # fmt: skip

BRANDS = (
    "abstral", "actiq", "alfenta", "avinza", "belbuca", "buprenex", "butrans", "conzip", "darvocet", "darvon",
    "demerol", "dilaudid", "dolophine", "dsuvia", "duragesic", "duramorph", "embeda", "endocet", "exalgo",
    "fentora", "hycodan", "hysingla", "infumorph", "kadian", "lazanda", "lorcet", "lortab", "methadose",
    "ms contin", "msir", "norco", "nubain", "nucynta", "olinvyk", "opana", "oramorph", "oxaydo", "oxycontin",
    "oxynorm", "percocet", "percodan", "roxanol", "roxicet", "roxicodone", "stadol", "sublimaze", "sublocade",
    "suboxone", "subsys", "subutex", "sufenta", "talwin", "tussionex", "tylox", "ultiva", "ultracet", "ultram",
    "vicodin", "vicoprofen", "xtampza", "zohydro", "zubsolv",
)  # fmt: skip
