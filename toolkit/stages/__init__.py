"""The router, planner, evaluator and aggregator that an App has unless it brings its own."""
