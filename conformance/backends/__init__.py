"""A backend turns a case into outputs. Each module here is named after one, and names its class BACKEND."""
