"""What the Python tests share. It needs NumPy only, and no code of the product."""
