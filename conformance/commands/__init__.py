"""One module per command, holding a function of the same name. Heavy imports wait until it is called."""
