"""Turns a graph into a program. A board drops this package after a load."""
