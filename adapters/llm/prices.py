"""What a model's tokens cost: the profile's prices, and for the rest those in the table of hosted models."""

from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING

from ...authoring.models import ModelProfile
from ...domain.llm.replies import Reply
from .catalog import Listing

if TYPE_CHECKING:
    from genai_prices.types import TieredPrices

_TABLE_KEYS = {
    "input_price": "input_mtok",
    "cached_input_price": "cache_read_mtok",
    "cache_write_price": "cache_write_mtok",
    "output_price": "output_mtok",
}
_CACHE_PRICES = ("cached_input_price", "cache_write_price")
# Options with which a provider charges more, or less.
_PRICED_OPTIONS = ("service_tier", "speed")


@dataclass(frozen=True)
class Prices:
    profile: ModelProfile
    listing: Listing | None

    @property
    def configured(self) -> dict[str, float]:
        return {name: price for name in _TABLE_KEYS if (price := getattr(self.profile, name)) is not None}

    @property
    def missing(self) -> list[str]:
        """The settings without which a cost would be too low."""
        known = self.per_million()
        return [name for name in ("input_price", "output_price") if name not in known]

    def per_million(self, input_tokens: float = 0) -> dict[str, float]:
        """The known prices, by the name of their setting, for a call whose prompt has this size."""
        listed, own = self._listed(input_tokens), self.configured
        if "input_price" in own:
            # That may be a discount or another currency, so the cache's prices keep their ratio to it.
            usual = listed.get("input_price")
            for name in _CACHE_PRICES:
                if (price := listed.pop(name, None)) is not None and usual:
                    listed[name] = price * own["input_price"] / usual
        return listed | own

    def cost(self, reply: Reply) -> float | None:
        prices = self.per_million(reply.input_tokens)
        if not prices.keys() & {"input_price", "output_price"}:
            return None
        full = prices.get("input_price", 0)
        read = min(reply.cached_tokens or 0, reply.input_tokens)
        written = min(reply.cache_write_tokens, reply.input_tokens - read)
        return (
            (reply.input_tokens - read - written) * full
            + read * prices.get("cached_input_price", full)
            + written * prices.get("cache_write_price", full)
            + reply.output_tokens * prices.get("output_price", 0)
        ) / 1e6

    def highest_cost(self, input_tokens: float, output_tokens: float) -> float:
        """The whole prompt may be written to the cache."""
        prices = self.per_million(input_tokens)
        dearest = max(prices.get("input_price", 0), prices.get("cache_write_price", 0))
        return (input_tokens * dearest + output_tokens * prices.get("output_price", 0)) / 1e6

    def _listed(self, input_tokens: float) -> dict[str, float]:
        if not (self.listing and self.listing.model):
            return {}
        options = self.profile.options
        context = {name: value for name in _PRICED_OPTIONS if isinstance(value := options.get(name), str)}
        table = self.listing.model.get_prices(datetime.now(UTC), context)
        found = {name: getattr(table, key) for name, key in _TABLE_KEYS.items()}
        return {name: _in_tier(price, input_tokens) for name, price in found.items() if price is not None}


def _in_tier(price: "Decimal | TieredPrices", input_tokens: float) -> float:
    """A prompt that passes the start of a tier puts the whole call into it."""
    if isinstance(price, Decimal):
        return float(price)
    return float(next((tier.price for tier in reversed(price.tiers) if input_tokens > tier.start), price.base))
