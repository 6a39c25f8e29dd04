"""Plot-ready tables to Matplotlib figures."""
