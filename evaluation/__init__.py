"""What methods produce and how good it is: runs, maps, scores and dashboards."""
