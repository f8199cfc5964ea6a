"""Each question of a researcher's, answered with tables and charts."""
