"""The less usual of the operators that only move elements, of any type."""
