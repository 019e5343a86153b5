"""What leaks cost, in money and in quota."""

from auditor.cost.prices import HOURS_A_MONTH, PriceBook, load_prices
from auditor.cost.quota import QuotaUse, quota_usage

__all__ = ["HOURS_A_MONTH", "PriceBook", "QuotaUse", "load_prices", "quota_usage"]
