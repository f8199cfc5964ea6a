"""The networks' checkpoints: `views` uploads them, and `sharing` copies them to every host."""
