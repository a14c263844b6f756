"""Looking at a result of `discover` and correcting it, in Python and in the browser."""
