"""Studio as a site ships it: the Python runtime, our code for it, and the page."""
