"""One module per op or family. Importing a module adds its ops to the catalogue."""
