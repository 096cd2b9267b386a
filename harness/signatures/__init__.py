"""What each function takes and returns, learnt from debug information, from C declarations or from its code."""
