#!/usr/bin/env python
from saliency_web.cli import main

if __name__ == "__main__":
    main()
