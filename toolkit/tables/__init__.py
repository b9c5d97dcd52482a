"""The tools that describe and query tables, and the process behind them."""
