"""Makes `python -m saliency_web` run the command line."""

from saliency_web.cli import main

main()
