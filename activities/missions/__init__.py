"""A Mission's own steps: admission, the journal, its stages and its signals."""
