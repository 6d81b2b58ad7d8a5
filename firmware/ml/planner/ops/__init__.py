"""The operators, in families that are imported only for a model that has them."""
