"""Prices a JSON array of calls from standard input with genai-prices: null for an unknown model."""

import json
import sys
from datetime import datetime
from typing import Any

from genai_prices import Usage, calc_price


def price(call: dict[str, Any]) -> str | None:
    try:
        result = calc_price(
            Usage(**call["usage"]),
            call["model"],
            provider_id=call["provider"],
            genai_request_timestamp=datetime.fromisoformat(call["at"]),
            price_context=call["context"],
        )
    except LookupError:
        return None
    return f"{result.total_price:f}"


json.dump([price(call) for call in json.load(sys.stdin)], sys.stdout)
