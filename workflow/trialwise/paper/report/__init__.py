"""Result tables to text and HTML."""
