"""Models, labels and tables in the forms that other tools write them."""
