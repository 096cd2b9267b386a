"""From two sides to a verdict: comparing, coverage, the search, hidden inputs, shrinking and explaining."""
