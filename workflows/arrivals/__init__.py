"""Add the footage that arrives in a folder."""
