"""Our decision as CompreFace's `similarity`, which clients cut at a number of their own.

Nothing falls between 0.39 and 0.7. So a cut at 0.5 or 0.6 takes exactly our matches, and Double
Take, which keeps a name from 0.4 up, says "unknown" for all the rest.
"""

import math

WEAKEST_MATCH = 0.7
CLOSEST_MISS = 0.39


def similarity(false_match_rate: float, max_false_match_rate: float, *, matched: bool) -> float:
    """A match ten times safer than it must be reads 0.905, and a hundred times 0.97."""
    if matched:
        margin = min(false_match_rate / max_false_match_rate, 1)
        return round(1 - (1 - WEAKEST_MATCH) * math.sqrt(margin), 5)
    # A runner-up, a suspended person or an unusable face may have a good rate and still not match.
    share = math.log(max(false_match_rate, max_false_match_rate)) / math.log(max_false_match_rate)
    return round(CLOSEST_MISS * abs(share), 5)
