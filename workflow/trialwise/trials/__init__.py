"""The one constructor of the trials table: labels, order, roles, time and sanity checks."""
