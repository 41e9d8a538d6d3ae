"""A camera, its address, inventories and their reloading."""
