"""One module per op or family. Importing a module registers its converters."""
