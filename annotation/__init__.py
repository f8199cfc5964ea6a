"""What people bring and say: projects, scenes, studies, outlines, ground truth and votes."""
