"""Ways to divide a scene into regions. Each gives an HxW array of labels."""
