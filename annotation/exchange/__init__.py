"""People's answers, from and to the files of other tools."""
