"""One module for each model family. Its `plan` function returns a `ConversionPlan`."""
