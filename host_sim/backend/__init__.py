"""What `ml._platform` needs of a PC."""
