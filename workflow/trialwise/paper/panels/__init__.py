"""Plot-ready tables: the statistics behind each figure."""
