"""The SQL of usage totals."""
