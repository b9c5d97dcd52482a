"""What model calls have used and cost, in totals."""
