"""Where people look, and how well methods foresee it."""
