"""An Agent whose own Python function takes the place of the turns of a model."""
